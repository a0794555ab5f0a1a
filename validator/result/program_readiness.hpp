#pragma once

#include "result/readiness.hpp"

namespace ptxgate::inline result {

/// A row for each GPU as which programs were run, in the order of the cells. It counts the kernels
/// of each build, and one input that reaches a kernel is enough.
std::vector<TargetReadiness> assess_programs(const std::vector<Cell>& cells);

/// A run as a named GPU that passed, and yet tested only the host's code.
inline bool passed_without_kernels(const Cell& cell) {
  return cell.key.is_posed() && cell.passed() && cell.app() != nullptr &&
         !cell.app()->ran_a_kernel();
}

}  // namespace ptxgate::inline result
