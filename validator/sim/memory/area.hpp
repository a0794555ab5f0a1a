#pragma once

#include "sim/memory/origin.hpp"
#include "sim/memory/shadow.hpp"
#include "sim/vector/unit.hpp"

namespace ptxgate::sim {

struct Block;
class Region;

/// Bytes that lie together on the host, with what the checkers know of them: a page of global
/// memory, a block's shared memory, the stacks of a warp, or something that is only read.
struct Area {
  char* bytes = nullptr;
  std::uint8_t* unset = nullptr;  ///< A mask for each byte, or null if all bits are set.
  std::uint32_t readable = 0;     ///< How many of the bytes exist.
  Space space = Space::kGlobal;
  bool is_listed = false;  ///< The race checker knows of its shadow.
  bool has_releases = false;
  Word address = 0;  ///< The generic address of `bytes`, unless it is shared or local memory.
  Region* region = nullptr;
  Block* block = nullptr;  ///< The owner of shared memory.
  Shadow shadow;
  Origins origins;
};

/// The lanes of one access that fall in one area.
struct Part : Located {
  Area* area;
  std::uint32_t size;  ///< The bytes of each lane.
  bool may_be_unset;

  std::uint32_t first() const { return offsets[first_lane(lanes)]; }
  std::uint32_t run_bytes() const { return lane_count(lanes) * size; }
};

}  // namespace ptxgate::sim
