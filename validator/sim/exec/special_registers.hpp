#pragma once

#include "sim/exec/launch.hpp"
#include "sim/exec/threads.hpp"

namespace ptxgate::sim {

/// A thread's place in its launch, from which its special registers are computed.
struct ThreadPlace {
  const Launch& launch;
  const Block& block;
  unsigned thread;  ///< Its number in its block.
};

/// Only a register that varies by block may depend on its cluster's place in the grid.
enum class Varies : std::uint8_t { kByLane, kByWarp, kByBlock };

struct SpecialRegister {
  Word (*read)(const ThreadPlace&);
  Varies varies = Varies::kByWarp;
  unsigned bits = 32;
  bool describes_gpu = false;  ///< Another GPU may give another value.
};

/// The special registers that are constant for a thread, by name.
const std::map<std::string, SpecialRegister>& special_registers();

}  // namespace ptxgate::sim
