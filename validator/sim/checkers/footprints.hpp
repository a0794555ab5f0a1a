#pragma once

#include "sim/exec/access.hpp"
#include "sim/footprint.hpp"

// What it takes to find races between launches.
namespace ptxgate::sim {

/// Adds what a core has used, as its shadows show it. The touches are left unsorted.
void add_footprint(Machine& machine, Footprint& footprint);

/// Checks an access to global memory that comes before `griddepcontrol.wait`.
void check_early_access(Machine& machine, const Access& access, bool writes);

}  // namespace ptxgate::sim
