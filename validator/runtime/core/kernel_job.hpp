#pragma once

#include "runtime/core/job.hpp"

namespace ptxgate::runtime {

/// The blocks that a launch's arguments point into, and its module's managed variables.
std::vector<Extent> blocks_given_to(const Launch& launch);

/// Throws a Finding if the job's footprint has an allocation that its device may not use.
void check_access(const Job& job);

/// Runs a job that is a Launch. A fault becomes a finding and the sticky error. Returns the
/// nanoseconds that the device's clock counts for it.
std::uint64_t run_kernel(Job& job, Company company);

}  // namespace ptxgate::runtime
