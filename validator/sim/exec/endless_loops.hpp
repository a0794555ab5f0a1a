#pragma once

#include <set>

#include "sim/exec/threads.hpp"

namespace ptxgate::sim {

/// Proves that warps will loop forever unless memory changes, by seeing them in the same state
/// twice. A register that decides nothing, such as a count of tries, is left out of that state.
class EndlessLoopDetector {
 public:
  explicit EndlessLoopDetector(const Program& program) : program_(program) {}

  /// Records the state of these warps, and says whether it was seen since the last `forget`.
  /// Warps that have read the clock in between are never in the same state.
  bool repeats(const std::vector<const Warp*>& warps, Word clock_reads);
  void forget() {
    if (!states_.empty()) states_.clear();
  }

 private:
  const Program& program_;
  Word clock_reads_ = 0;
  std::set<std::string> states_;
};

}  // namespace ptxgate::sim
