#include "sim/checkers/phase_filter.hpp"

#include <algorithm>

namespace ptxgate::sim {
namespace {

constexpr std::size_t kMostDeferred = 4096;
constexpr std::uint32_t kSeveralReaders = 1024;  ///< In the place of a thread.
constexpr std::uint32_t kWritten = 2048;
constexpr std::uint32_t kTagsOfAPhase = 4096;

/// `first_tag` is that of a read by lane 0. Returns false if another thread has a claim.
template <bool kWrites>
bool claim_words(std::uint32_t* tags, const Part& part, std::uint32_t base,
                 std::uint32_t first_tag) {
  std::uint32_t conflicts = 0;
  const auto claim_word = [&](std::uint32_t& tag, std::uint32_t own) {
    const std::uint32_t old = tag;
    const bool is_free = old < base;
    const bool is_foreign = !is_free && (old & ~kWritten) != own;
    if constexpr (kWrites) {
      conflicts |= std::uint32_t{is_foreign};
      tag = own | kWritten;
    } else {
      conflicts |= is_foreign ? old & kWritten : 0;
      tag = is_free ? own : is_foreign ? base + kSeveralReaders : old;
    }
  };
  for (std::uint32_t word = 0; word < (part.size + 3) / 4; ++word) {
    for_each_lane(part.lanes, [&](unsigned lane) {
      claim_word(tags[(part.offsets[lane] / 4) + word], first_tag + lane);
    });
  }
  return conflicts == 0;
}

}  // namespace

void PhaseFilter::restart(bool is_open) {
  phase_ = is_open ? Phase::kUntouched : Phase::kClosed;
  has_recorded_ = false;
  count_ = 0;
  base_ += kTagsOfAPhase;
  if (base_ != 0) return;
  std::ranges::fill(tags_, 0);
  base_ = kTagsOfAPhase;
}

bool PhaseFilter::claim(const VectorUnit& unit, const Part& part, const Event& event) {
  if (tags_.empty()) tags_.resize(part.area->shadow.bytes() / 4);
  const std::uint32_t first_tag = base_ + (event.first_thread % kThreadsPerBlock);
  const std::uint32_t written = writes(event.kind) ? kWritten : 0;
  if (part.is_run && part.size >= 4) {
    std::uint32_t* const tags = &tags_[part.first() / 4];
    const std::uint32_t count = part.run_bytes() / 4;
    const std::uint32_t own = first_tag + first_lane(part.lanes);
    const unsigned shift = std::countr_zero(part.size) - 2;
    if (unit.are_below(tags, count, base_) || unit.is_staircase(tags, count, own, shift)) {
      unit.write_staircase(tags, count, own | written, shift);
      return true;
    }
    if (unit.is_staircase(tags, count, own | kWritten, shift)) return true;
  }
  return (written != 0 ? claim_words<true> : claim_words<false>)(tags_.data(), part, base_,
                                                                 first_tag);
}

bool PhaseFilter::admit(const VectorUnit& unit, History& history, const Part& part,
                        const Event& event) {
  const Phase own = !writes(event.kind)                 ? Phase::kOnlyReads
                    : event.kind == AccessKind::kAtomic ? Phase::kOnlyAtomics
                                                        : Phase::kOwned;
  if (phase_ == Phase::kUntouched) phase_ = own;
  if (phase_ != own && phase_ != Phase::kOwned) {
    if (has_recorded_) return false;
    for (const Deferred& earlier : std::span(deferred_).first(count_)) {
      if (!claim(unit, earlier.part, earlier.event)) return false;
    }
    phase_ = Phase::kOwned;
  }
  if (phase_ == Phase::kOwned && !claim(unit, part, event)) return false;
  if (count_ == kMostDeferred) record_deferred(unit, history);
  if (count_ == deferred_.size()) deferred_.resize(std::max<std::size_t>(2 * count_, 16));
  return true;
}

void PhaseFilter::record_deferred(const VectorUnit& unit, History& history) {
  for (const auto& [part, event, warp_met] : std::span(deferred_).first(count_))
    Recorder(unit, history, part, event, {event.first_thread, 0, warp_met}).record();
  count_ = 0;
  has_recorded_ = true;
}

}  // namespace ptxgate::sim
