#include "sim/checkers/divergence.hpp"

#include <fmt/format.h>

#include "sim/exec/machine.hpp"

namespace ptxgate::sim {

void DivergenceChecker::starting(const Block& block) {
  first_to_join_.resize(std::max<std::size_t>(first_to_join_.size(), block.id + 1));
  warps_.resize(std::max<std::size_t>(warps_.size(), block.warps.back().id + 1));
  for (const auto& warp : block.warps) {
    WarpState& state = warps_[warp.id];
    machine_.unit().fill(0, kAllLanes, state.last_store);
    if (!state.absences.empty()) state.absences.clear();
  }
}

void DivergenceChecker::storing(const Warp& warp, const Instruction& op, Mask lanes) {
  WarpState& state = warps_[warp.id];
  machine_.unit().fill(op.index, lanes, state.last_store);
  if (state.absences.empty()) return;
  const auto found = state.absences.find(&op);
  if (found == state.absences.end() || (found->second.second & lanes) == 0 || op.location.merged)
    return;
  if (op.is_compiled && op.location.file == 0) {
    suspicion_ = true;
    return;
  }
  const ThreadId thread = found->second.first.thread;
  const Instruction* meeting = found->second.first.meeting;
  machine_.note(Verdict::kRace, *meeting, *meeting, [&] {
    return fmt::format(
        "{}: {} waits in {} for {}, which skips that instruction and goes on to {}",
        meeting->members == kZeroSlot ? "a divergent barrier" : "a wrong mask",
        machine_.describe(warp.first_thread + first_lane(found->second.second & lanes), *meeting),
        meeting->opcode, machine_.named(thread).name(), op.place());
  });
}

void DivergenceChecker::note_absent(const Warp& from, Mask absent, const Instruction& op,
                                    const Warp& by, Mask present) {
  const Instruction* noted = nullptr;
  for (const unsigned lane : Lanes{absent}) {
    const Instruction* store = &machine_.program().code[warps_[from.id].last_store[lane]];
    if (store == noted || store <= &op || store->function != op.function) continue;
    noted = store;
    warps_[by.id].absences[store] = {{from.first_thread + lane, &op}, present};
  }
}

void DivergenceChecker::meeting(const Warp& warp, const Gathering& met) {
  const Instruction& op = met.op();
  for (const Site& site : met.sites) {
    if (!op.aligned || site.op == &op) continue;
    machine_.note(Verdict::kRace, op, *site.op, [&] {
      return fmt::format(
          "a divergent barrier: {} and {} are in one warp, which must run the same {}",
          machine_.describe(warp.first_thread + first_lane(met.lanes), op),
          machine_.describe(warp.first_thread + first_lane(site.lanes), *site.op), op.opcode);
    });
  }
  if (op.members != kZeroSlot)
    note_absent(warp, met.sites[0].named & warp.present & ~met.lanes, op, warp, met.lanes);
}

void DivergenceChecker::joining_block(const Warp& warp, const Instruction& op,
                                      const Instruction& first_at) {
  const ThreadId thread = warp.first_thread + first_lane(warp.alive);
  ThreadId& first = first_to_join_[warp.block->id];
  if (&op == &first_at) first = thread;
  if (&op == &first_at || !op.aligned || !first_at.aligned) return;
  machine_.note(Verdict::kRace, first_at, op, [&] {
    return fmt::format("a divergent barrier: {} and {} wait for their block in different places",
                       machine_.describe(first, first_at), machine_.describe(thread, op));
  });
}

void DivergenceChecker::ordering_block(const Block& block, const Instruction& op) {
  for (const auto& from : block.warps) {
    if (from.alive == from.present) continue;
    for (const auto& by : block.warps) {
      if (by.alive != 0) note_absent(from, from.present & ~from.alive, op, by, by.alive);
    }
  }
}

}  // namespace ptxgate::sim
