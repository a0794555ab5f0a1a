#pragma once

#include <vector>

#include "gate/plan/kernel_plan.hpp"
#include "result/readiness.hpp"

namespace ptxgate::gate {

/// What each of the plan's targets would load of its kernel. Nothing is compiled to learn this.
std::vector<TargetLoad> loads_of(const KernelPlan& plan);

/// Why a case's `levels` or `not_on` keep it from this cell; empty if they do not.
std::string why_case_is_unsuited(const KernelPlan& plan, const PlannedCell& planned,
                                 const Case& tested);

}  // namespace ptxgate::gate
