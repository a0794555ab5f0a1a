#pragma once

#include <span>

#include "sim/types.hpp"

namespace ptxgate::sim {

/// The next instruction of each lane of a warp.
class Paths {
 public:
  struct Path {
    std::uint32_t pc;
    Mask lanes;
  };

  /// In order of `pc`. No lane is in two of them.
  std::span<const Path> all() const { return {paths_.data(), count_}; }
  void clear() { count_ = 0; }

  void remove(Mask lanes) {
    unsigned kept = 0;
    for (unsigned index = 0; index < count_; ++index) {
      const Path rest{paths_[index].pc, paths_[index].lanes & ~lanes};
      if (rest.lanes != 0) paths_[kept++] = rest;
    }
    count_ = kept;
  }

  /// The lanes must be in no path.
  void add(Mask lanes, std::uint32_t pc) {
    if (lanes == 0) return;
    unsigned index = 0;
    while (index < count_ && paths_[index].pc < pc) ++index;
    if (index < count_ && paths_[index].pc == pc) {
      paths_[index].lanes |= lanes;
      return;
    }
    Path carried{pc, lanes};
    for (; index < count_; ++index) std::swap(carried, paths_[index]);
    paths_[count_++] = carried;
  }

  void send(Mask lanes, std::uint32_t pc) {
    remove(lanes);
    add(lanes, pc);
  }

  std::uint32_t pc_of(unsigned lane) const {
    for (const Path& path : all()) {
      if (has_lane(path.lanes, lane)) return path.pc;
    }
    return ~0U;
  }

 private:
  unsigned count_ = 0;
  std::array<Path, kLanes> paths_{};
};

}  // namespace ptxgate::sim
