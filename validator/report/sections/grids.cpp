#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/sections/sections.hpp"
#include "result/site.hpp"

namespace ptxgate::report {
namespace {

std::string worst_mark(Cells cells, JitMode jit = JitMode::kOff) {
  constexpr std::array kMarks{"-", "-", "ok", "wvd", "?", "FAIL"};
  std::erase_if(cells, [&](const Cell* cell) { return cell->key.jit != jit; });
  return kMarks.at(static_cast<std::size_t>(standing_of(cells)));
}

Entry gpu_mark(const Cells& cells) {
  if (standing_of(cells) == Standing::kSkipped) return {"-"};
  return {worst_mark(cells) + "/" + worst_mark(cells, JitMode::kForced)};
}

Entry cpu_mark(const Cells& cells) {
  const bool ran = std::ranges::any_of(
      cells, [](const Cell* cell) { return cell->kernel().instructions.has_value(); });
  return {ran && standing_of(cells) == Standing::kSkipped ? "ran" : worst_mark(cells)};
}

/// The canaries share a row, but for any that fails the gate.
CellText row_names(const Results& results) {
  std::set<std::string> together;
  for (const Cells& canary : grouped(cells_where(results, is_canary), label_of)) {
    if (standing_of(canary) < Standing::kNotRun) together.insert(label_of(*canary.front()));
  }
  if (together.size() < 2) return label_of;
  return [together](const Cell& cell) {
    return together.contains(label_of(cell)) ? fmt::format("{} canaries", together.size())
                                             : label_of(cell);
  };
}

Panel toolkit_grid(const Results& results) {
  const Environment& environment = results.environment;
  if (environment.toolkits.size() < 2 && environment.gpus.size() < 2) return {};
  Panel panel{.title = "Cells by toolkit, and by GPU and driver", .heading = {"toolkit"}};
  for (const auto& gpu : environment.gpus)
    panel.heading.push_back(fmt::format("{} #{}, {}", gpu.target, gpu.index, driver_name(gpu)));
  panel.heading.insert(panel.heading.end(), {"cpu", "static"});
  std::map<std::string, std::vector<Tally>, decltype(&version_less)> toolkits(version_less);
  for (const auto& cell : results.cells) {
    const CellKey& key = cell.key;
    const GpuRecord* gpu = gpu_of(environment, cell);
    if (key.toolkit.empty() || (gpu == nullptr && key.evidence == Evidence::kGpu)) continue;
    const std::size_t column =
        gpu != nullptr ? static_cast<std::size_t>(gpu - environment.gpus.data())
                       : environment.gpus.size() + (key.evidence == Evidence::kCpu ? 0 : 1);
    toolkits.try_emplace(key.toolkit, panel.heading.size() - 1).first->second.at(column).add(cell);
  }
  for (const auto& [version, columns] : toolkits) {
    Entries& row = panel.rows.emplace_back(Entries{{version}});
    for (const Tally& counts : columns) {
      const std::string text =
          join_present({count_if_any(counts.failed, "FAIL"), count_if_any(counts.not_run, "?"),
                        count_if_any(counts.passed, "ok"), count_if_any(counts.waived, "wvd")},
                       ", ");
      row.push_back({text.empty() ? "-" : text});
    }
  }
  return panel;
}

}  // namespace

Panels grid_panels(const Results& results) {
  if (results.command == "app" || results.command == "audit") return {};
  const CellText row_of = row_names(results);
  const auto grid = [&](Evidence evidence, const char* title, const char* note, auto mark) {
    const Cells cells =
        cells_where(results, [&](const Cell& cell) { return cell.key.evidence == evidence; });
    return cross_table({.title = title, .note = note, .heading = {"kernel"}}, cells, row_of,
                       column_name, mark);
  };
  return {results.environment.gpus.empty()
              ? Panel{}
              : grid(Evidence::kGpu, "On the GPU, with the JIT off/forced",
                     "wvd: waived, -: skipped, ?: not run", gpu_mark),
          grid(Evidence::kCpu, "Interpreted on the CPU, with checkers",
               "ran: no finding, but no reference; -: skipped", cpu_mark),
          grid(Evidence::kStatic,
               "Predicted, not run: there is an image, its PTX assembles, the launch fits", "",
               [](const Cells& cells) { return Entry{worst_mark(cells)}; }),
          toolkit_grid(results)};
}

}  // namespace ptxgate::report
