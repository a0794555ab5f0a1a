#pragma once

#include <set>

#include "result/app_record.hpp"
#include "support/process.hpp"

namespace ptxgate::app {

struct RunLimits {
  double seconds = 0;
  std::size_t output_bytes = 0;
};

struct ContainedEnd {
  ProcessEnd end;  ///< Its `output` is standard error alone.
  AppUsage usage;
  bool flooded = false;    ///< It was ended for printing more than the limit.
  std::set<pid_t> killed;  ///< Descendants that were still running at its end.
};

/// Runs a program with its standard output going to the file `output`, and `input`, unless that is
/// empty, as its standard input. Whatever it started is ended with it, even after setsid. No other
/// thread may start a process meanwhile. Throws EnvironmentError and Interrupted.
ContainedEnd run_contained(const Command& command, const fs::path& input, const fs::path& output,
                           RunLimits limits);

}  // namespace ptxgate::app
