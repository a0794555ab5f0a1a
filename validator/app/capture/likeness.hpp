#pragma once

#include "pose/capture/staging.hpp"

// Two GPUs' code may use other bytes in what is one launch to the program, so their snapshots can
// differ in more than their outputs.
namespace ptxgate::app {

struct StoredLaunch {
  pose::Snapshot snapshot;
  std::uint64_t stack_bytes = 0;
  fs::path run;  ///< The folder in which it was staged.
};

/// Whether they have one shape and the same arguments, and no input that both store differs.
bool is_same_launch(const StoredLaunch& first, const StoredLaunch& second);

bool has_same_output(const StoredLaunch& first, const StoredLaunch& second);

/// For two of the same launch: whether the first stores all that the second's code needs, and
/// allows for as much rounding and disorder.
bool can_stand_for(const StoredLaunch& first, const StoredLaunch& second);

}  // namespace ptxgate::app
