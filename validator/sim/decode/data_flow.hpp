#pragma once

#include <set>

#include "sim/decode/program.hpp"

namespace ptxgate::sim {

/// Finds where a register's value can come from, on any path. It does not follow values through
/// memory.
class DataFlow {
 public:
  explicit DataFlow(const Program& program);

  /// These slots, and all that they are computed from.
  std::set<Slot> slots_behind(std::vector<Slot> slots) const;
  std::vector<std::uint32_t> loads_behind(std::vector<Slot> slots) const;
  /// Null unless just one instruction writes it.
  const Instruction* only_writer(Slot slot) const {
    return writers_[slot.row].size() == 1 ? writers_[slot.row].front() : nullptr;
  }
  bool is_read(Slot slot) const { return read_[slot.row]; }

 private:
  std::vector<std::vector<const Instruction*>> writers_;
  std::vector<bool> read_;
};

/// What an instruction reads apart from its data: its guard, controls, addresses and arguments.
std::vector<Slot> directing_slots(const Instruction& op);

/// The registers that can decide whether a loop ends. A count of tries, say, is not among them.
std::vector<Slot> deciding_slots(const Program& program, const DataFlow& flow);

}  // namespace ptxgate::sim
