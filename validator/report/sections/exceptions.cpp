#include <fmt/format.h>

#include "report/sections/sections.hpp"

namespace ptxgate::report {
namespace {

Panel skipped_cells(const Results& results) {
  // An audit skips kernels, as opposed to whole files, only if the baseline lacked them too.
  const auto reason = [](const Cell& cell) {
    return cell.audit().kernel_count > 0 ? "kernels that are no worse than in the baseline"
                                         : cell.message;
  };
  const auto is_skipped = [](const Cell& cell) { return cell.verdict == Verdict::kSkipped; };
  Panel panel{.title = "Skipped"};
  for (const auto& group : grouped(cells_where(results, is_skipped), reason)) {
    const bool of_files = group.front()->key.is(Subject::Kind::kFile);
    Strings places = distinct(group, of_files ? label_of : variant_of);
    if (of_files && places.size() > 1) places = {counted(places.size(), "file")};
    panel.lines.push_back({fmt::format("{}: {} ({})", counted(group.size(), "cell"),
                                       reason(*group.front()), join(places, ", "))});
  }
  return panel;
}

Panel waived_cells(const Results& results) {
  const auto subject = [](const Cell& cell) -> std::string {
    if (cell.shows_known_defect()) return "canaries";
    if (!cell.key.is(Subject::Kind::kFile)) return label_of(cell);
    return cell.audit().waiver_pattern.empty() ? "whole files" : cell.audit().waiver_pattern;
  };
  const auto reason = [](const Cell& cell) {
    return cell.shows_known_defect() ? "known defects" : cell.excuse.value_or(Excuse{}).reason;
  };
  const auto key = [&](const Cell& cell) { return subject(cell) + "\n" + reason(cell); };
  Panel panel{.title = "Waived"};
  for (const auto& group : grouped(cells_where(results, &Cell::waived), key)) {
    panel.lines.push_back({fmt::format("{}: {} in {} ({})", subject(*group.front()),
                                       join(distinct(group, verdict_of), ", "),
                                       counted(group.size(), "cell"), reason(*group.front()))});
  }
  return panel;
}

}  // namespace

Panels exception_panels(const Results& results) {
  return {skipped_cells(results), waived_cells(results)};
}

}  // namespace ptxgate::report
