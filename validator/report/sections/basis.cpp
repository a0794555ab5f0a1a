#include <fmt/format.h>

#include "report/sections/sections.hpp"
#include "report/sections/time_wording.hpp"

namespace ptxgate::report {
namespace {

Panel evidence_panel(const Results& results) {
  Panel panel{.title = "Cells by evidence",
              .heading = {"evidence", "passed", "failed", "waived", "skipped", "not run"}};
  if (results.cells.empty()) return panel;
  const auto entry = [](std::size_t count, Standing standing) {
    return count == 0 ? Entry{"0"} : Entry{std::to_string(count), standing};
  };
  for (const auto& kind : {std::pair(Evidence::kGpu, "Measured on a GPU"),
                           {Evidence::kPosed, "Run on a GPU that posed"},
                           {Evidence::kCpu, "Interpreted on the CPU"},
                           {Evidence::kStatic, "Predicted, not run"}}) {
    const Tally counts = tally_of(
        cells_where(results, [&](const Cell& cell) { return cell.key.evidence == kind.first; }));
    if (kind.first == Evidence::kPosed && counts.total() == 0) continue;
    panel.rows.push_back({{kind.second},
                          entry(counts.passed, Standing::kPass),
                          entry(counts.failed, Standing::kFail),
                          entry(counts.waived, Standing::kWaived),
                          {std::to_string(counts.skipped)},
                          entry(counts.not_run, Standing::kNotRun)});
  }
  return panel;
}

Panel environment_panel(const Results& results) {
  const Environment& environment = results.environment;
  Strings lines;
  for (const auto& gpu : environment.gpus) {
    lines.push_back(join_present(
        {"GPU: " + describe_site(gpu) + ", " + gpu.target, describe_device(gpu)}, "; "));
  }
  if (!environment.no_gpu.empty()) lines.push_back("No GPU: " + environment.no_gpu);
  for (const auto& toolkit : environment.toolkits) {
    lines.push_back(join_present(
        {"Toolkit: " + toolkit.version, toolkit.nvrtc.empty() ? "" : "NVRTC " + toolkit.nvrtc,
         toolkit.bundle ? "from the bundle " + *toolkit.bundle : ""},
        ", "));
  }
  if (environment.cold_l2.value_or(false)) lines.emplace_back(kColdL2);
  lines.push_back(fmt::format("Run: {}, {:.1f} s, ptxgate {}{}", environment.started,
                              environment.seconds, environment.ptxgate,
                              results.command == "run" || results.command == "hunt"
                                  ? fmt::format(", seed {}", environment.seed)
                                  : ""));
  return {.title = "Environment", .lines = plain_entries(lines)};
}

}  // namespace

Panels basis_panels(const Results& results) {
  return {evidence_panel(results), environment_panel(results)};
}

}  // namespace ptxgate::report
