#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/model/shorten.hpp"
#include "report/sections/sections.hpp"

namespace ptxgate::report {
namespace {

std::string size_text(std::uint64_t bytes) {
  constexpr double kKibibyte = 1024;
  const double kibibytes = static_cast<double>(bytes) / kKibibyte;
  return kibibytes < kKibibyte ? fmt::format("{:.0f} KiB", std::ceil(kibibytes))
                               : fmt::format("{:.1f} MiB", kibibytes / kKibibyte);
}

std::string percent_over(double value, double baseline) {
  return baseline > 0 ? fmt::format(" ({:+.0f}%)", 100 * (value - baseline) / baseline) : "";
}

std::string combination_of(const Cell& cell) {
  return combination_name(cell.key);
}

std::string name_of_total(const AppTotal& total) {
  return combination_name(total.variant, total.jit);
}

/// The cells in which a program was to run, by application.
std::map<std::string, Cells> runs_by_program(const Results& results, bool with_posed) {
  std::map<std::string, Cells> runs;
  for (const auto& cell : results.cells) {
    if (cell.key.evidence == Evidence::kGpu || (with_posed && cell.key.is_posed()))
      runs[cell.key.subject.name].push_back(&cell);
  }
  return runs;
}

bool has_only_posed_runs(const Results& results, const AppRecord& record) {
  bool poses = false, has_modes = false;
  for (const Cell& cell : results.cells) {
    if (cell.key.subject.name != record.name) continue;
    poses |= is_posed_by_gpu(cell);
    has_modes |= cell.key.jit != JitMode::kOff;
  }
  return poses && !has_modes;
}

Entry output_entry(const Cells& square) {
  const Cell& cell = *square.back();
  if (cell.fails_gate()) return {"FAIL " + verdict_of(cell), Standing::kFail};
  if (cell.waived()) return {"waived " + verdict_of(cell)};
  const bool agrees = cell.passed() && cell.app() != nullptr && !cell.app()->agreement.empty();
  return {agrees ? cell.app()->agreement : verdict_of(cell)};
}

/// Null unless the combination is among `totals` and was correct.
const AppTotal* correct_total(const std::vector<AppTotal>& totals, const std::string& combination) {
  const auto found = std::ranges::find(totals, combination, name_of_total);
  return found != totals.end() && found->correct ? &*found : nullptr;
}

std::string describe_fastest(const AppRecord& record, const AppTotal& fastest) {
  const AppTotal* baseline = correct_total(record.totals, record.baseline);
  Strings failing;
  for (const auto& total : record.totals) {
    if (total.variant == fastest.variant && !total.correct) failing.push_back(name_of_total(total));
  }
  return fmt::format("The fastest combination that is correct is {}: {:.3f} s{}{}.", record.fastest,
                     fastest.real_seconds,
                     baseline == nullptr || baseline == &fastest
                         ? ""
                         : percent_over(fastest.real_seconds, baseline->real_seconds),
                     failing.empty() ? "" : ", though " + join(failing, " and ") + " did not pass");
}

Panel usage_panel(const AppRecord& record, const std::string& scope,
                  const std::vector<AppTotal>& totals) {
  const AppTotal* baseline = correct_total(totals, record.baseline);
  Panel panel{.title = "Time and memory" + scope,
              .heading = {"combination", "real s", "user s", "system s", "peak memory", "correct"}};
  if (baseline != nullptr) {
    panel.title += ", against " + record.baseline;
    panel.note = "- is faster or smaller";
  }
  const auto time = [](double seconds, double other) {
    return fmt::format("{:.3f}{}", seconds, percent_over(seconds, other));
  };
  for (const auto& used : totals) {
    const AppTotal base = baseline == nullptr || baseline == &used ? AppTotal{} : *baseline;
    panel.rows.push_back(plain_entries(
        {name_of_total(used), time(used.real_seconds, base.real_seconds),
         time(used.user_seconds, base.user_seconds), time(used.system_seconds, base.system_seconds),
         size_text(used.peak_bytes) + percent_over(static_cast<double>(used.peak_bytes),
                                                   static_cast<double>(base.peak_bytes)),
         used.correct ? "yes" : "no"}));
    panel.rows.back().at(1).bar = used.real_seconds;
  }
  return panel;
}

using RunsByInput = std::map<std::string, const AppRun*>;

/// The mean over the inputs.
std::string extra_time(const RunsByInput& with_jit, const RunsByInput& without) {
  double sum = 0;
  int pairs = 0;
  for (const auto& [input, slow] : with_jit) {
    if (!without.contains(input)) continue;
    if (slow->compiled > 0) sum += slow->real_seconds - without.at(input)->real_seconds;
    ++pairs;
  }
  if (pairs == 0) return "-";
  return sum == 0 ? "nothing compiled" : fmt::format("{:+.3f} s", sum / pairs);
}

/// The largest over the inputs.
std::string cache_size(const RunsByInput& runs, std::uint64_t limit) {
  if (runs.empty()) return "-";
  std::uint64_t largest = 0;
  for (const auto& [input, run] : runs) largest = std::max(largest, run->cache_bytes);
  if (limit == 0) return size_text(largest);
  return fmt::format("{} ({:.1f}%)", size_text(largest),
                     100 * static_cast<double>(largest) / static_cast<double>(limit));
}

Panel jit_cost_panel(const Cells& cells, std::uint64_t limit) {
  Panel panel{
      .title =
          "The JIT's start-up cost for each run, and its cache against the driver's limit of " +
          size_text(limit),
      .heading = {"variant", "forced over off", "cold over warm", "cache, forced",
                  "cache, unforced"}};
  for (const auto& variant : grouped(cells, variant_of)) {
    std::map<JitMode, RunsByInput> finished;
    for (const Cell* cell : variant) {
      if (cell->app() != nullptr && !is_breakdown(cell->verdict))
        finished[cell->key.jit][case_of(*cell)] = cell->app();
    }
    const RunsByInput& forced = finished[JitMode::kForced];
    const RunsByInput& cold = finished[JitMode::kCold];
    if (forced.empty() && cold.empty()) continue;
    panel.rows.push_back(
        plain_entries({variant_of(*variant.front()), extra_time(forced, finished[JitMode::kOff]),
                       extra_time(cold, finished[JitMode::kWarm]), cache_size(forced, limit),
                       cache_size(cold, limit)}));
  }
  return panel;
}

Panel loaded_code_panel(const AppRecord& record) {
  Panel panel{.title = "Device code that was loaded: containers, and how many serve each target",
              .heading = {"file", "containers", "PTX for this GPU"}};
  panel.heading.insert(panel.heading.end(), record.targets.begin(), record.targets.end());
  const auto names = distinct_file_names(record.files);
  for (const auto& file : record.files) {
    Strings row{names.at(file.path), std::to_string(file.containers),
                std::to_string(file.forceable)};
    for (const auto& target : record.targets)
      row.push_back(std::to_string(file.served.contains(target) ? file.served.at(target) : 0));
    panel.rows.push_back(plain_entries(row));
  }
  return panel;
}

std::string describe_modelled(const Cells& cells) {
  std::set<std::string> kernels;
  for (const Cell* cell : cells) {
    if (cell->app() == nullptr) {
      kernels.insert(cell->key.label());
      continue;
    }
    for (const ProgramKernel& kernel : cell->app()->kernels) {
      constexpr std::size_t kLongestNotedName = 60;
      if (kernel.modelled) kernels.insert(shortened(kernel.name, kLongestNotedName));
    }
  }
  return fmt::format("{} ran instructions that are {} and were never compared with a GPU, in {}.",
                     counted(cells.size(), "cell"), kModelled,
                     some_of(Strings(kernels.begin(), kernels.end())));
}

}  // namespace

Panels program_verdicts(const Results& results) {
  if (!results.app) return {};
  auto runs = runs_by_program(results, true);
  const auto input = [](const Cell& cell) {
    return case_of(cell) == "default" ? "result" : case_of(cell);
  };
  Panels panels;
  for (const auto& record : results.app->applications) {
    // With a cell for each GPU, the table would only repeat their verdicts.
    const Cells& cells = runs[record.name];
    if (results.app->applications.size() == 1 &&
        distinct(cells, gpu_of_pose).size() == cells.size())
      continue;
    panels.push_back(cross_table({.title = "Output of " + record.name, .heading = {"combination"}},
                                 cells, combination_of, input, output_entry));
    Panel& findings = panels.emplace_back(Panel{.title = "Findings of " + record.name,
                                                .lines = plain_entries(record.findings),
                                                .form = Panel::Form::kParagraphs});
    if (const AppTotal* fastest = correct_total(record.totals, record.fastest))
      findings.lines.push_back({describe_fastest(record, *fastest)});
  }
  return panels;
}

Panels remark_panels(const Results& results) {
  Panel panel{.title = "Notes"};
  if (const Cells cells = cells_where(results, &Cell::is_modelled); !cells.empty())
    panel.lines.push_back({describe_modelled(cells)});
  if (results.command == "hunt") {
    for (const Cell* cell : cells_where(results, &Cell::passed))
      panel.lines.push_back({cell->message + "."});
  }
  if (!results.app) return panel.empty() ? Panels() : Panels{panel};
  if (!cells_where(results, is_posed_by_gpu).empty())
    panel.lines.push_back(
        {"This GPU ran each named GPU's PTX, which tests neither that GPU's machine code nor its "
         "speed."});
  if (!cells_where(results, is_posed_by_interpreter).empty())
    panel.lines.push_back(
        {"The interpreter ran each GPU's PTX, which tests neither its machine code nor its "
         "speed."});
  for (const auto& remark : results.app->remarks)
    panel.lines.push_back({remark.ends_with('.') ? remark : remark + "."});
  Panels panels = layered_run_panels(results);
  panels.insert(panels.begin(), std::move(panel));
  std::erase_if(panels, [](const Panel& each) { return each.empty(); });
  return panels;
}

Panels program_measurements(const Results& results) {
  if (!results.app) return {};
  auto runs = runs_by_program(results, false);
  Panels panels;
  for (const auto& record : results.app->applications) {
    // The plain run of a GPU that poses is there for its output alone.
    if (record.totals.empty() && record.files.empty() && has_only_posed_runs(results, record))
      continue;
    const std::size_t first = panels.size();
    const std::vector<Cells> inputs = grouped(runs[record.name], case_of);
    for (const auto& cells : inputs) {
      std::vector<AppTotal> totals;
      for (const Cell* cell : cells) {
        if (const AppRun* run = cell->app())
          totals.push_back({*run, variant_of(*cell), cell->key.jit_name(), cell->passed()});
      }
      const std::string input = case_of(*cells.front());
      panels.push_back(usage_panel(record, input == "default" ? "" : " on " + input, totals));
    }
    if (inputs.size() > 1) panels.push_back(usage_panel(record, " in total", record.totals));
    panels.push_back(jit_cost_panel(runs[record.name], results.app->cache_limit_bytes));
    panels.push_back(loaded_code_panel(record));
    for (std::size_t index = first; index < panels.size() && runs.size() > 1; ++index)
      panels[index].title.insert(0, record.name + ": ");
  }
  return panels;
}

}  // namespace ptxgate::report
