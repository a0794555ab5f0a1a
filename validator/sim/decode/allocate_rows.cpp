#include <algorithm>
#include <utility>

#include "sim/decode/basic_blocks.hpp"
#include "sim/decode/optimise.hpp"

namespace ptxgate::sim {
namespace {

/// By row: whether it can ever hold unset bits.
std::vector<bool> find_doubtful_rows(const Program& program) {
  std::vector<std::vector<const Instruction*>> computations_of(program.rows);
  std::vector<Slot> pending = program.declared;
  for (const auto& op : program.code) {
    if (op.step.course == Course::kComputes) {
      for (const Slot slot : op.in) computations_of[slot.row].push_back(&op);
    } else if (op.spread == Spread::kTraced || !op.results.empty()) {
      for_each_output(op, [&](Slot slot) { pending.push_back(slot); });
    }
  }
  std::vector<bool> doubtful(program.rows);
  while (!pending.empty()) {
    const std::uint32_t row = pending.back().row;
    pending.pop_back();
    if (doubtful[row]) continue;
    doubtful[row] = true;
    for (const Instruction* op : computations_of[row]) pending.push_back(op->out[0]);
  }
  return doubtful;
}

/// A register is temporary if its whole life lies within one basic block. No other lanes can then
/// have a value in it, so its row may be written whole, and is free again after its last use.
class RowAllocator {
 public:
  explicit RowAllocator(Program& program)
      : program_(program), doubtful_(find_doubtful_rows(program)), lives_(program.rows) {}

  void run() {
    find_lives();
    for (auto& op : program_.code) assign(op);
    for (auto& op : program_.prologue) assign(op);
    rename_elsewhere();
    program_.rows = next_row_;
  }

 private:
  struct Life {
    const BasicBlock* block = nullptr;
    bool is_temporary = false;
    bool is_written = false;
    std::uint32_t last = 0;
    std::uint32_t row = 0;  ///< The new one, once it has one.
  };

  void find_lives() {
    const std::vector<BasicBlock> blocks = find_basic_blocks(program_);
    for (const BasicBlock& block : blocks) {
      for (std::uint32_t index = block.begin; index < block.end; ++index) {
        const Instruction& op = program_.code[index];
        // Lanes may wait at the last instruction, with its registers in use.
        const bool pins = op.finish != nullptr || op.step.course == Course::kSteers;
        const auto touch = [&](Slot slot, bool may_begin) {
          Life& life = lives_[slot.row];
          if (life.block == nullptr) life = {&block, may_begin && slot.row >= kFixedRows};
          life.is_temporary &= life.block == &block && !pins;
          life.last = index;
        };
        for_each_input(op, [&](Slot slot) { touch(slot, false); });
        for_each_output(op, [&](Slot slot) {
          touch(slot, op.guard == kZeroSlot);
          lives_[slot.row].is_written = true;
        });
      }
    }
  }

  std::vector<std::uint32_t>& free_rows_for(Slot slot) {
    return free_rows_.at((doubtful_[slot.row] ? 3 : 0) + (slot.is_predicate() ? 2
                                                          : slot.is_wide()    ? 1
                                                                              : 0));
  }

  Slot renamed(Slot slot) {
    if (slot.row < kFixedRows) return slot;
    Life& life = lives_[slot.row];
    std::vector<std::uint32_t>& free_rows = free_rows_for(slot);
    if (life.row == 0 && life.is_temporary && !free_rows.empty()) {
      life.row = free_rows.back();
      free_rows.pop_back();
    } else if (life.row == 0) {
      life.row = std::exchange(next_row_, next_row_ + (slot.is_wide() ? 2 : 1));
    }
    return {life.row, slot.bits};
  }

  void assign(Instruction& op) {
    Step& step = op.step;
    if (step.course == Course::kComputes && op.guard == kZeroSlot) {
      if (lives_[op.out[0].row].is_temporary) step.spare_lanes = kAllLanes;
      if (step.form != nullptr && !doubtful_[op.out[0].row]) step.course = Course::kComputesPlainly;
    }
    std::vector<Slot> ended;
    const auto rename = [&](Slot& slot) {
      const Life& life = lives_[slot.row];
      if (life.is_temporary && life.last == op.index && std::ranges::count(ended, slot) == 0)
        ended.push_back(slot);
      slot = renamed(slot);
    };
    for_each_input(op, rename);
    for_each_output(op, [&](Slot& slot) {
      const Life& life = lives_[slot.row];
      rename(slot);
      if (life.is_written && !life.is_temporary)
        program_.functions[op.function].registers.push_back(slot);
    });
    for (const Slot slot : ended) free_rows_for(slot).push_back(lives_[slot.row].row);
    step.guard = op.guard.row;
    if (!op.targets.empty()) step.target = op.targets[0];
    if (op.compute == nullptr || op.out.empty()) return;
    std::ranges::transform(op.in, step.operands.in.begin(), &Slot::row);
    step.operands.out = op.out[0].row;
  }

  /// Drops those that `is_needed` rejects, or that no instruction names.
  template <class Entries, class SlotOf, class IsNeeded>
  void rename_all(Entries& entries, SlotOf slot_of, IsNeeded is_needed) {
    std::erase_if(entries, [&](auto& entry) {
      const Life& life = lives_[slot_of(entry).row];
      return life.row == 0 || life.is_temporary || !is_needed(life);
    });
    for (auto& entry : entries) slot_of(entry) = renamed(slot_of(entry));
  }

  void rename_elsewhere() {
    const auto first = [](auto& pair) -> auto& { return pair.first; };
    const auto itself = [](auto& slot) -> auto& { return slot; };
    const auto always = [](const Life& /*life*/) { return true; };
    const auto is_written = [](const Life& life) { return life.is_written; };
    rename_all(program_.literals, first, always);
    rename_all(program_.special_registers, first, always);
    rename_all(program_.declared, itself, always);
    const bool carry_decides = std::ranges::count(program_.deciding, kCarrySlot) > 0;
    rename_all(program_.deciding, itself, is_written);
    if (carry_decides) program_.deciding.push_back(kCarrySlot);
    for (auto& variable : program_.shared) variable.address = renamed(variable.address);
    for (auto& function : program_.functions) {
      function.frame = renamed(function.frame);
      function.registers.push_back(function.frame);
      std::ranges::sort(function.registers);
      function.registers.erase(std::ranges::unique(function.registers).begin(),
                               function.registers.end());
    }
  }

  Program& program_;
  std::vector<bool> doubtful_;
  std::vector<Life> lives_;
  std::array<std::vector<std::uint32_t>, 6> free_rows_;
  std::uint32_t next_row_ = kFixedRows;
};

}  // namespace

void allocate_rows(Program& program) {
  RowAllocator(program).run();
  for (const auto& op : program.code) program.steps.push_back(op.step);
}

}  // namespace ptxgate::sim
