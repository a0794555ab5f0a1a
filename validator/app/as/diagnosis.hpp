#pragma once

#include "app/as/posed_run.hpp"

namespace ptxgate::app {

/// The last errors that the program was given, the latest first. Those that it also got in the run
/// that `passed` explain nothing, and are left out. That run may be null.
PosedRun::Entries telling_errors(const PosedRun& run, const PosedRun* passed);

/// What may explain a failed run, a statement each: the kernels that loaded other code than in the
/// run that `passed`, and how the two GPUs differ.
Strings what_differed(const PosedRun& run, const PosedRun* passed);

/// The runtime's last clues, for a failure that nothing else explains.
Strings telling_clues(const PosedRun& run, const PosedRun* passed, HostCode& host);

/// The last lines of standard output, then standard error.
std::string last_words(const Execution& run);

/// A clause that quotes the last of those lines, with its semicolon. Empty if there is none.
std::string quote_last_line(const Execution& run);

}  // namespace ptxgate::app
