#include "sim/decode/basic_blocks.hpp"

#include <algorithm>
#include <utility>

namespace ptxgate::sim {
namespace {

bool ends_block(const Instruction& op) {
  return op.step.course == Course::kBranches || op.step.course == Course::kSteers ||
         op.finish != nullptr || op.may_wait;
}

/// The blocks in which one register is read before it is written, and in which it is surely
/// written.
struct BlocksOfRegister {
  std::vector<std::uint32_t> reading;
  std::vector<std::uint32_t> writing;
};

std::vector<BlocksOfRegister> blocks_by_row(const Program& program,
                                            std::span<const BasicBlock> blocks) {
  std::vector<BlocksOfRegister> rows(program.rows);
  for (std::uint32_t block = 0; block < blocks.size(); ++block) {
    const auto is_last = [&](const std::vector<std::uint32_t>& list) {
      return !list.empty() && list.back() == block;
    };
    for (std::uint32_t index = blocks[block].begin; index < blocks[block].end; ++index) {
      const Instruction& op = program.code[index];
      for_each_input(op, [&](Slot slot) {
        auto& [reading, writing] = rows[slot.row];
        if (!is_last(writing) && !is_last(reading)) reading.push_back(block);
      });
      for_each_output(op, [&](Slot slot) {
        if (op.guard == kZeroSlot && !is_last(rows[slot.row].writing))
          rows[slot.row].writing.push_back(block);
      });
    }
  }
  return rows;
}

}  // namespace

std::vector<BasicBlock> find_basic_blocks(const Program& program) {
  const auto& code = program.code;
  std::vector<bool> leads(code.size() + 1);
  for (const auto& op : code) {
    if (ends_block(op)) leads[op.index + 1] = true;
    for (const auto target : op.targets) leads[target] = true;
  }
  std::vector<BasicBlock> blocks;
  std::vector<std::uint32_t> block_of(code.size());
  for (const auto& op : code) {
    const bool starts_function = op.index == program.functions[op.function].start;
    if (leads[op.index] || starts_function) blocks.push_back({op.index, 0, starts_function});
    blocks.back().end = op.index + 1;
    block_of[op.index] = static_cast<std::uint32_t>(blocks.size() - 1);
  }
  for (std::uint32_t block = 0; block < blocks.size(); ++block) {
    const Instruction& last = code[blocks[block].end - 1];
    for (const auto target : last.targets) blocks[block_of[target]].predecessors.push_back(block);
    if (last.role != Role::kBranch || last.guard != kZeroSlot)
      blocks.at(block + 1).predecessors.push_back(block);
  }
  return blocks;
}

std::vector<bool> find_early_reads(const Program& program, std::span<const BasicBlock> blocks) {
  std::vector<BlocksOfRegister> rows = blocks_by_row(program, blocks);
  std::vector<bool> early(program.rows);
  std::vector<std::uint32_t> passed_for(blocks.size());
  for (std::uint32_t row = kFixedRows; row < program.rows; ++row) {
    auto& [pending, writing] = rows[row];
    early[row] = writing.empty();
    for (const auto block : writing) passed_for[block] = row;
    while (!pending.empty() && !early[row]) {
      const BasicBlock& block = blocks[pending.back()];
      pending.pop_back();
      early[row] = block.starts_function;
      for (const auto before : block.predecessors) {
        if (std::exchange(passed_for[before], row) != row) pending.push_back(before);
      }
    }
  }
  return early;
}

}  // namespace ptxgate::sim
