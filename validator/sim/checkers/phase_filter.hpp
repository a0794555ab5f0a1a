#pragma once

#include "sim/checkers/recorder.hpp"

namespace ptxgate::sim {

/// The cheap filter for a block's shared memory. Between two barriers, most kernels only read that
/// memory, or only update it with atomics, or give each written word to one thread. Such accesses
/// cannot race with each other, and the next barrier makes them all irrelevant. So they are only
/// listed, and are put in the shadow if the exact checker comes to need them.
class PhaseFilter {
 public:
  struct Deferred {
    Part part;
    Event event;
    Time warp_met;
  };

  /// Call this when all earlier accesses precede all later ones. With `is_open` false, it clears
  /// nothing until it is called again.
  void restart(bool is_open);

  /// Returns false if the exact checker must take the access. Call `close` then.
  bool clears(const VectorUnit& unit, History& history, const Part& part, const Event& event,
              Time warp_met) {
    if (phase_ == Phase::kClosed) return false;
    const bool is_quiet =
        phase_ == Phase::kOnlyReads && !writes(event.kind) && count_ < deferred_.size();
    if (!is_quiet && !admit(unit, history, part, event)) return false;
    Deferred& next = deferred_[count_++];
    next.part = part;
    next.event = event;
    next.warp_met = warp_met;
    return true;
  }

  void close(const VectorUnit& unit, History& history) {
    if (std::exchange(phase_, Phase::kClosed) != Phase::kClosed) record_deferred(unit, history);
  }

 private:
  enum class Phase : std::uint8_t { kUntouched, kOnlyReads, kOnlyAtomics, kOwned, kClosed };

  bool admit(const VectorUnit& unit, History& history, const Part& part, const Event& event);
  bool claim(const VectorUnit& unit, const Part& part, const Event& event);
  void record_deferred(const VectorUnit& unit, History& history);

  Phase phase_ = Phase::kClosed;
  bool has_recorded_ = false;  ///< Some of this phase's accesses are no longer listed.
  std::vector<Deferred> deferred_;
  std::size_t count_ = 0;
  /// For each word, `base_` plus the thread that has used it, with a bit that says whether it
  /// wrote. Lower tags are of earlier phases.
  std::vector<std::uint32_t> tags_;
  std::uint32_t base_ = 0;
};

}  // namespace ptxgate::sim
