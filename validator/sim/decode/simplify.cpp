#include <algorithm>
#include <ranges>
#include <utility>

#include "sim/decode/basic_blocks.hpp"
#include "sim/decode/optimise.hpp"
#include "sim/exec/special_registers.hpp"

namespace ptxgate::sim {
namespace {

class Simplifier {
 public:
  explicit Simplifier(Program& program)
      : program_(program),
        blocks_(find_basic_blocks(program)),
        values_(program.rows, Value::kChanging),
        aliases_(program.rows),
        dropped_(program.code.size()) {}

  void run() {
    classify_rows();
    // A value can be defined further down than its uses.
    while (replace_instructions()) continue;
    drop_unused();
    close_gaps();
  }

 private:
  enum class Value : std::uint8_t {
    kChanging,
    kSingle,    ///< One instruction writes it, before every read.
    kConstant,  ///< For each thread of a block, it is the same throughout the launch.
  };

  void classify_rows() {
    const std::vector<bool> early = find_early_reads(program_, blocks_);
    std::erase_if(program_.declared, [&](Slot slot) { return !early[slot.row]; });
    std::vector<unsigned> writers(program_.rows);
    for (const auto& op : program_.code)
      for_each_output(op, [&](Slot slot) { ++writers[slot.row]; });
    for (std::uint32_t row = kFixedRows; row < program_.rows; ++row) {
      if (writers[row] == 1 && !early[row]) values_[row] = Value::kSingle;
    }
    const auto set_if_unwritten = [&](Slot slot, Value value) {
      if (writers[slot.row] == 0 && slot != kSinkSlot) values_[slot.row] = value;
    };
    for (const Slot slot : {kZeroSlot, kSharedBaseSlot, program_.functions[0].frame})
      set_if_unwritten(slot, Value::kConstant);
    for (const auto& [slot, value] : program_.literals) set_if_unwritten(slot, Value::kConstant);
    for (const auto& variable : program_.shared)
      set_if_unwritten(variable.address, Value::kConstant);
    for (const auto& [slot, special] : program_.special_registers)
      set_if_unwritten(slot,
                       special->varies == Varies::kByBlock ? Value::kSingle : Value::kConstant);
  }

  void resolve_aliases(Instruction& op) const {
    for_each_input(op, [&](Slot& slot) {
      while (const auto alias = aliases_[slot.row]) slot = *alias;
    });
  }

  bool replace_instructions() {
    bool replaced = false;
    for (auto& op : program_.code) {
      if (dropped_[op.index]) continue;
      resolve_aliases(op);
      if (!op.is_pure() || op.guard != kZeroSlot || values_[op.out[0].row] != Value::kSingle)
        continue;
      const Slot result = op.out[0];
      if (op.is_copy && op.in[0].bits == result.bits && op.in[0] != result &&
          op.in[0] != kZeroSlot && values_[op.in[0].row] != Value::kChanging) {
        aliases_[result.row] = op.in[0];
      } else if (std::ranges::all_of(
                     op.in, [&](Slot slot) { return values_[slot.row] == Value::kConstant; })) {
        values_[result.row] = Value::kConstant;
        program_.prologue.push_back(op);
      } else {
        continue;
      }
      replaced = dropped_[op.index] = true;
    }
    return replaced;
  }

  /// A doubtful guard is a finding, so guarded instructions stay.
  void drop_unused() {
    std::vector<unsigned> readers(program_.rows);
    const auto count_reads = [&](const Instruction& op, int step) {
      for_each_input(op, [&](Slot slot) { readers[slot.row] += step; });
    };
    const auto is_unused = [&](const Instruction& op) {
      return op.is_pure() && op.guard == kZeroSlot && readers[op.out[0].row] == 0;
    };
    for (const auto& op : program_.code) count_reads(op, dropped_[op.index] ? 0 : 1);
    for (const auto& op : std::views::reverse(program_.code)) {
      if (dropped_[op.index] || !is_unused(op)) continue;
      dropped_[op.index] = true;
      count_reads(op, -1);
    }
    std::vector<Instruction> used;
    for (auto& op : std::views::reverse(program_.prologue)) {
      if (is_unused(op)) continue;
      count_reads(op, 1);
      used.push_back(std::move(op));
    }
    program_.prologue.assign(used.rbegin(), used.rend());
  }

  /// The cost of a dropped instruction goes to another of its block.
  void close_gaps() {
    std::vector<Instruction> code;
    std::vector<std::uint32_t> moved_to(program_.code.size() + 1);
    for (const BasicBlock& block : blocks_) {
      const std::size_t start = moved_to[block.begin] = static_cast<std::uint32_t>(code.size());
      std::uint32_t cost = 0;
      for (std::uint32_t index = block.begin; index < block.end; ++index) {
        Instruction& op = program_.code[index];
        cost += op.step.cost;
        if (dropped_[index]) continue;
        op.step.cost = std::exchange(cost, 0);
        code.push_back(std::move(op));
      }
      if (code.size() == start) {
        Instruction& idle = code.emplace_back(std::move(program_.code[block.begin]));
        idle.step = {.course = Course::kPasses};
        idle.in = idle.out = {};
        idle.addresses = {};
        idle.role = Role::kOther;
      }
      code.back().step.cost += cost;
    }
    for (auto& op : code) {
      op.index = static_cast<std::uint32_t>(&op - code.data());
      for (auto& target : op.targets) target = moved_to[target];
    }
    for (auto& function : program_.functions) function.start = moved_to[function.start];
    program_.code = std::move(code);
  }

  Program& program_;
  std::vector<BasicBlock> blocks_;
  std::vector<Value> values_;
  std::vector<std::optional<Slot>> aliases_;
  std::vector<bool> dropped_;
};

}  // namespace

void simplify(Program& program) {
  Simplifier(program).run();
}

}  // namespace ptxgate::sim
