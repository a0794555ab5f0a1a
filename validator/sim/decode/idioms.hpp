#pragma once

#include "sim/decode/data_flow.hpp"

namespace ptxgate::sim {

/// Sets the `purpose` of each load and atomic. The awaited loads are the volatile load that a loop
/// waits on, the load that gives a compare-and-swap its first guess, and the load that decides
/// whether an atomic is worth doing.
void find_purposes(Program& program, const DataFlow& flow);

}  // namespace ptxgate::sim
