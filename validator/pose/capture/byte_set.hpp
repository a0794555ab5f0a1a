#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace ptxgate::pose {

/// The bytes from `start` up to `end`.
struct ByteRun {
  std::uint64_t start = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - start; }
  auto operator<=>(const ByteRun&) const = default;
};

/// Runs in order of address, none of which meet.
class ByteSet {
 public:
  ByteSet() = default;

  explicit ByteSet(std::vector<ByteRun> runs) {
    std::ranges::sort(runs);
    for (const ByteRun run : runs) {
      if (runs_.empty() || run.start > runs_.back().end) runs_.push_back(run);
      runs_.back().end = std::max(runs_.back().end, run.end);
    }
  }

  const std::vector<ByteRun>& runs() const { return runs_; }

  /// Those that overlap the bytes. They may reach beyond them.
  std::span<const ByteRun> in(ByteRun bytes) const {
    return {
        std::ranges::upper_bound(runs_, bytes.start, {}, &ByteRun::end),
        std::ranges::lower_bound(runs_, std::max(bytes.end, bytes.start + 1), {}, &ByteRun::start)};
  }

  bool overlaps(ByteRun bytes) const { return !in(bytes).empty(); }

 private:
  std::vector<ByteRun> runs_;
};

}  // namespace ptxgate::pose
