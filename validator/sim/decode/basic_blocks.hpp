#pragma once

#include <span>

#include "sim/decode/program.hpp"

namespace ptxgate::sim {

/// Calls `visit` with each slot that an instruction reads, and which it may change.
template <class Op, class Visit>
void for_each_input(Op& op, Visit visit) {
  for (auto& slot : op.in) visit(slot);
  for (auto& slot : op.controls) visit(slot);
  for (auto& address : op.addresses) visit(address.base);
  for (auto* list : {&op.arguments, &op.results}) {
    for (auto& passed : *list) {
      if (passed.variable) visit(passed.variable->base);
    }
  }
  for (auto& argument : op.arguments) {
    for (auto& slot : argument.values) visit(slot);
  }
  visit(op.guard);
  visit(op.members);
  visit(op.timing);
}

template <class Op, class Visit>
void for_each_output(Op& op, Visit visit) {
  for (auto& slot : op.out) visit(slot);
  for (auto& result : op.results) {
    for (auto& slot : result.values) visit(slot);
  }
}

/// Instructions that lanes run from the first to the last. No lane ever waits inside one.
struct BasicBlock {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  bool starts_function = false;
  std::vector<std::uint32_t> predecessors;
};

std::vector<BasicBlock> find_basic_blocks(const Program& program);

/// By row: whether some path reads it before writing it.
std::vector<bool> find_early_reads(const Program& program, std::span<const BasicBlock> blocks);

}  // namespace ptxgate::sim
