#pragma once

#include "sim/exec/machine.hpp"
#include "sim/isa/lanewise.hpp"

namespace ptxgate::sim {

/// An instruction that lanes of a warp run together, such as a shuffle. They wait for the lanes in
/// the mask `members`, or for all lanes if it is kZeroSlot, and then `finish` is called once.
inline Instruction warp_collective(Instruction::Finish finish, std::vector<Slot> inputs = {},
                                   Slot members = kZeroSlot) {
  return {.execute = [](Machine& machine, Warp& warp, const Instruction& op,
                        Mask lanes) { machine.gather(warp, op, lanes); },
          .spread = Spread::kTraced,
          .in = std::move(inputs),
          .controls = {members},
          .finish = finish,
          .members = members};
}

}  // namespace ptxgate::sim
