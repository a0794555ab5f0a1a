#include "cli/reporting.hpp"

#include <unistd.h>

#include <array>
#include <iostream>

#include "report/render/html.hpp"
#include "report/render/junit.hpp"
#include "report/render/markdown.hpp"
#include "report/render/terminal.hpp"
#include "result/stored.hpp"
#include "result/target_verdicts.hpp"
#include "support/interrupt.hpp"

namespace ptxgate::cli {
namespace {

constexpr std::array kReportFormats{
    std::pair("json", &to_stored), std::pair("junit", &report::to_junit),
    std::pair("html", &report::to_html), std::pair("markdown", &report::to_markdown)};

}  // namespace

std::vector<Option> Reporting::with_options(std::vector<Option> options) {
  options.insert(options.end(),
                 {{"junit", "FILE", "write a JUnit XML report"},
                  {"json", "FILE", "store the results as JSON"},
                  {"html", "FILE", "write a page that works offline"},
                  {"markdown", "FILE", "write a summary for a pull request"},
                  {"waivers", "FILE", "accept the failures that this TOML file lists"},
                  {"strict", "", "ignore all waivers, and let known defects fail too"},
                  {"warnings-as-errors", "", "exit with 3 instead of 0 if there is a warning"}});
  return options;
}

std::string Reporting::option_that_writes(const Arguments& arguments, const fs::path& file) {
  for (const auto& [option, render] : kReportFormats) {
    if (arguments.has(option) && fs::weakly_canonical(fs::absolute(arguments.text(option))) ==
                                     fs::weakly_canonical(fs::absolute(file)))
      return option;
  }
  return {};
}

Reporting::Reporting(const Arguments& arguments)
    : strict_(arguments.has("strict")),
      warnings_are_errors_(arguments.has("warnings-as-errors")),
      require_checked_(arguments.has("require-checked")) {
  if (arguments.has("waivers") && !strict_) waivers_ = read_waivers(arguments.text("waivers"));
  for (const auto& [option, render] : kReportFormats) {
    const fs::path report = arguments.text(option);
    if (report.empty()) continue;
    require_writable(report);
    files_.push_back({report, render});
  }
}

void Reporting::attempt(Results& results, const std::function<void()>& work) const {
  try {
    work();
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    results.problems.emplace_back(trim(error.what()));
  }
  results.environment.seconds = watch_.seconds();
}

Strings Reporting::waiver_patterns() const {
  Strings patterns;
  for (const auto& waiver : waivers_.value_or(std::vector<Waiver>()))
    patterns.push_back(waiver.cells);
  return patterns;
}

void Reporting::print_heading(const Results& results) {
  std::cout << report::terminal_heading(results) << std::flush;
}

ExitCode Reporting::finish(Results& results) const {
  if (strict_ || waivers_) {
    // These waivers replace any that were applied to a stored result.
    for (auto& cell : results.cells) {
      if (strict_ || cell.is_excused_by(Excuse::Source::kWaiver)) cell.excuse.reset();
    }
    results.waivers = waivers_.value_or(std::vector<Waiver>());
    apply_waivers(results.waivers, results.cells, utc_now().substr(0, utc_now().find('T')));
  }
  judge_targets(results, require_checked_);
  if (warnings_are_errors_ && !results.warnings.empty() && reasons_unjudged(results).empty())
    results.problems.emplace_back("--warnings-as-errors is set");
  // The files come first, so that the last line never says PASS when one could not be written.
  bool written = true;
  // A run that a signal has cut short still saves what it has. A signal from here on stops that
  // too.
  const bool was_cut_short = was_interrupted();
  if (was_cut_short && results.problems.empty())
    results.problems.emplace_back(Interrupted().what());
  for (const auto& [path, render] : files_) {
    try {
      write_file(path, render(results));
    } catch (const EnvironmentError& error) {
      results.problems.emplace_back(error.what());
      written = false;
    }
    if (!was_cut_short) throw_if_interrupted();
  }
  const bool colour = isatty(STDOUT_FILENO) == 1 && environment_variable("NO_COLOR").empty() &&
                      environment_variable("TERM") != "dumb";
  std::cout << report::terminal_report(results, colour) << std::flush;
  const Gate gate = judge_gate(results);
  if (!written || gate == Gate::kUnjudged) return kExitUnjudged;
  return gate == Gate::kFail ? kExitFail : kExitPass;
}

}  // namespace ptxgate::cli
