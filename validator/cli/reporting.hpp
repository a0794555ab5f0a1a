#pragma once

#include <functional>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "result/results.hpp"
#include "support/clock.hpp"

namespace ptxgate::cli {

/// How every command ends: waivers, the terminal, report files and the exit code.
class Reporting {
 public:
  /// `options`, then those that this class reads.
  static std::vector<Option> with_options(std::vector<Option> options);

  /// The report option that names this file. Empty if none does.
  static std::string option_that_writes(const Arguments& arguments, const fs::path& file);

  /// Reads the waivers and checks that the reports can be written, before any work is spent.
  explicit Reporting(const Arguments& arguments);

  /// Calls `work`. Any error but an InputError is recorded as a reason that the gate cannot be
  /// judged, so that reports are still written.
  void attempt(Results& results, const std::function<void()>& work) const;

  Strings waiver_patterns() const;

  static void print_heading(const Results& results);

  ExitCode finish(Results& results) const;

 private:
  struct ReportFile {
    fs::path path;
    std::string (*render)(const Results&);
  };

  std::vector<ReportFile> files_;
  bool strict_;
  bool warnings_are_errors_;
  bool require_checked_;
  std::optional<std::vector<Waiver>> waivers_;
  Stopwatch watch_;
};

}  // namespace ptxgate::cli
