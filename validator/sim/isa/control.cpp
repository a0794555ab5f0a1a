#include "sim/exec/machine.hpp"
#include "sim/isa/lanewise.hpp"

namespace ptxgate::sim {
namespace {

/// PTX limits a sleep to a millisecond.
constexpr Word kLongestSleep = 1'000'000;

void branch_by_index(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  const auto index_of = [&](unsigned lane) { return warp.registers.get(op.controls[0], lane); };
  for_each_alike(lanes, index_of, [&](Word index, Mask alike) {
    if (index >= op.targets.size())
      machine.fault(Verdict::kLaunchError, warp, first_lane(alike), op,
                    "branches past the end of its table");
    warp.paths.send(alike, op.targets[index]);
  });
}

void exit_threads(Machine& machine, Warp& warp, const Instruction& /*op*/, Mask lanes) {
  machine.exit(warp, lanes);
}

void trap(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  machine.fault(Verdict::kLaunchError, warp, first_lane(lanes), op, "traps");
}

void sleep(Machine& machine, Warp& warp, const Instruction& op, Mask lanes) {
  Word longest = 0;
  for (const unsigned lane : Lanes{lanes})
    longest = std::max(longest, warp.registers.get(op.timing, lane));
  machine.note_sleep(std::min(longest, kLongestSleep));
}

void decode_branch(Decoder& decoder) {
  decoder.emit({.step = {.course = Course::kBranches},
                .role = Role::kBranch,
                .targets = {decoder.names().label(decoder.operand(0).name)}});
}

void decode_branch_by_index(Decoder& decoder) {
  Instruction op{.step = {.course = Course::kSteers},
                 .execute = branch_by_index,
                 .role = Role::kBranch,
                 .controls = {decoder.input(0, kU32)}};
  for (const auto& label : decoder.names().branch_table(decoder.operand(1).name))
    op.targets.push_back(decoder.names().label(label));
  decoder.emit(op);
}

}  // namespace

void decode_exit(Decoder& decoder) {
  decoder.emit(
      {.step = {.course = Course::kSteers}, .execute = exit_threads, .role = Role::kBranch});
}

Opcodes control_opcodes() {
  return {{"bra", "uni", decode_branch},
          {"brx.idx", "uni", decode_branch_by_index},
          {"exit", "", decode_exit},
          {"trap", "", [](Decoder& decoder) { decoder.emit({.execute = trap}); }},
          {"nanosleep", "u32", [](Decoder& decoder) {
             decoder.emit({.execute = sleep, .timing = decoder.input(0, kU32)});
           }}};
}

}  // namespace ptxgate::sim
