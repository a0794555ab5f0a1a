#include <fmt/format.h>

#include <map>

#include "report/sections/sections.hpp"

namespace ptxgate::report {
namespace {

DefectSighting sighting_of(const Cell& cell) {
  return cell.kernel().known_defect.value_or(DefectSighting{});
}

std::string compiler_of(const Cell& cell) {
  return sighting_of(cell).compiler;
}

/// For the cells of one canary and compiler. A case that happens to pass does not show a fix.
DefectState state_of(const Cells& cells) {
  std::optional<DefectState> worst;
  for (const Cell* cell : cells) {
    if (const DefectState state = sighting_of(*cell).state; state != DefectState::kFixed)
      worst = std::max(state, worst.value_or(state));
  }
  return worst.value_or(DefectState::kFixed);
}

/// Counts the canaries of one compiler, and names all but the present or the fixed ones, whichever
/// are more.
std::string sum_up(const Cells& cells) {
  const std::vector<Cells> canaries = grouped(cells, label_of);
  std::map<DefectState, Strings> states;
  for (const Cells& canary : canaries)
    states[state_of(canary)].push_back(label_of(*canary.front()));
  const DefectState usual =
      states[DefectState::kFixed].size() > states[DefectState::kPresent].size()
          ? DefectState::kFixed
          : DefectState::kPresent;
  std::string line = fmt::format("{}: {} of {} {}", compiler_of(*cells.front()),
                                 states[usual].size(), canaries.size(), name_of(usual));
  for (const auto& [state, names] : states) {
    if (state != usual && !names.empty())
      line += fmt::format("; {} {}: {}", names.size(), name_of(state), join(names, ", "));
  }
  return line;
}

Panel list_of_defects(const Cells& sighted) {
  constexpr std::size_t kMostInTerminal = 4;
  Panel panel{.title = "Each known defect"};
  const std::vector<Cells> canaries = grouped(sighted, label_of);
  if (canaries.size() > kMostInTerminal) panel.most_in_terminal = 0;
  for (const Cells& canary : canaries) {
    Strings findings;
    for (const Cells& cells : grouped(canary, compiler_of))
      findings.push_back(fmt::format("{} in {}", name_of(state_of(cells)), compiler_of(*cells[0])));
    panel.lines.push_back(
        {fmt::format("{}: {} ({})", label_of(*canary.front()), sighting_of(*canary.front()).summary,
                     join(findings, ", "))});
  }
  return panel;
}

}  // namespace

Panels known_defect_panels(const Results& results) {
  const Cells canaries = cells_where(results, is_canary);
  Cells sighted = canaries;
  std::erase_if(sighted, [](const Cell* cell) { return !cell->kernel().known_defect; });
  Panel summary{.title = "Known compiler defects"};
  for (const Cells& cells : grouped(sighted, compiler_of)) summary.lines.push_back({sum_up(cells)});
  if (const auto untested =
          distinct(canaries, label_of).size() - distinct(sighted, label_of).size();
      untested > 0) {
    summary.lines.push_back(
        {fmt::format("{} not tested: a defect shows only when a GPU runs its canary", untested)});
  }
  return {summary, list_of_defects(sighted)};
}

}  // namespace ptxgate::report
