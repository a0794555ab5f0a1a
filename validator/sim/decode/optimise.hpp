#pragma once

#include "sim/decode/program.hpp"

// PTX has a register for each value and copies them freely, since it leaves all that to ptxas.
// These passes change neither results nor findings, nor the count of instructions executed.
namespace ptxgate::sim {

/// Drops copies and unused results, and moves what is the same in every block to the prologue.
void simplify(Program& program);

/// Lets short-lived registers share rows, and makes the steps. It must come last.
void allocate_rows(Program& program);

}  // namespace ptxgate::sim
