#include "sim/decode/data_flow.hpp"

#include <algorithm>

namespace ptxgate::sim {

std::vector<Slot> directing_slots(const Instruction& op) {
  std::vector<Slot> slots = op.controls;
  slots.push_back(op.guard);
  for (const Address& address : op.addresses) slots.push_back(address.base);
  for (const Passed& argument : op.arguments)
    slots.insert(slots.end(), argument.values.begin(), argument.values.end());
  return slots;
}

std::vector<Slot> deciding_slots(const Program& program, const DataFlow& flow) {
  std::vector<Slot> slots;
  for (const auto& op : program.code) {
    for (const Slot slot : directing_slots(op)) slots.push_back(slot);
    // Such a store counts as a change of memory, whatever it stores.
    const bool always_changes =
        op.role == Role::kStore &&
        (op.addresses[0].space == Space::kGlobal || op.addresses[0].space == Space::kShared);
    if (op.compute == nullptr && !always_changes)
      slots.insert(slots.end(), op.in.begin(), op.in.end());
  }
  const std::set<Slot> behind = flow.slots_behind(slots);
  return {behind.begin(), behind.end()};
}

DataFlow::DataFlow(const Program& program) : writers_(program.rows), read_(program.rows) {
  for (const auto& op : program.code) {
    for (const Slot slot : op.out) writers_[slot.row].push_back(&op);
    for (const Slot slot : op.in) read_[slot.row] = true;
    for (const Slot slot : directing_slots(op)) read_[slot.row] = true;
  }
}

std::set<Slot> DataFlow::slots_behind(std::vector<Slot> slots) const {
  std::set<Slot> seen(slots.begin(), slots.end());
  slots.assign(seen.begin(), seen.end());
  while (!slots.empty()) {
    const Slot slot = slots.back();
    slots.pop_back();
    for (const Instruction* op : writers_[slot.row]) {
      if (!op->addresses.empty()) continue;
      std::ranges::copy_if(op->in, std::back_inserter(slots),
                           [&](Slot input) { return seen.insert(input).second; });
    }
  }
  return seen;
}

std::vector<std::uint32_t> DataFlow::loads_behind(std::vector<Slot> slots) const {
  std::vector<std::uint32_t> loads;
  for (const Slot source : slots_behind(std::move(slots))) {
    for (const Instruction* op : writers_[source.row]) {
      if (op->role == Role::kLoad) loads.push_back(op->index);
    }
  }
  return loads;
}

}  // namespace ptxgate::sim
