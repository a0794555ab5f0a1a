#include "report/sections/sections.hpp"

namespace ptxgate::report {

Report report_of(const Results& results) {
  Report report{.headline = headline_of(results), .fits_one_screen = results.command == "audit"};
  const auto add = [&](Topic topic, Panels panels, bool in_terminal = true) {
    for (auto& panel : panels) {
      if (!in_terminal) panel.most_in_terminal = 0;
      if (!panel.empty()) report.topics[topic].push_back(std::move(panel));
    }
  };
  // The terminal has shown the two runs of a comparison before, so it shows only what changed.
  const bool is_one_run = results.command != "compare";
  add(Topic::kReadiness, readiness_panels(results));
  add(Topic::kAlerts, alert_panels(results));
  add(Topic::kBasis, basis_panels(results), false);
  add(Topic::kConclusions, baseline_summary(results));
  add(Topic::kConclusions, program_verdicts(results), is_one_run);
  add(Topic::kConclusions, remark_panels(results), is_one_run);
  add(Topic::kGrids, grid_panels(results), is_one_run);
  add(Topic::kFiles, audited_file_panels(results));
  add(Topic::kTime, program_measurements(results), is_one_run);
  add(Topic::kTime, timing_panels(results), is_one_run);
  add(Topic::kTime, overhead_panels(results), is_one_run && !results.app);
  add(Topic::kBaseline, baseline_details(results));
  add(Topic::kExceptions, known_defect_panels(results));
  add(Topic::kExceptions, exception_panels(results));
  for (const auto& group : failure_groups(results))
    report.failures.push_back(failure_of(group, results.environment));
  return report;
}

}  // namespace ptxgate::report
