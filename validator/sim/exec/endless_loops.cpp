#include "sim/exec/endless_loops.hpp"

#include <utility>

#include "support/hash.hpp"

namespace ptxgate::sim {

bool EndlessLoopDetector::repeats(const std::vector<const Warp*>& warps, Word clock_reads) {
  if (std::exchange(clock_reads_, clock_reads) != clock_reads) forget();
  Strings parts;
  std::string state;
  const auto add = [&](const auto& values) {
    state.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]);
  };
  for (const Warp* warp : warps) {
    state.clear();
    for (const Slot slot : program_.deciding) {
      add(warp->registers[slot]);
      if (slot.is_wide()) add(warp->registers.rows[slot.high_row()]);
    }
    add(warp->paths.all());
    add(std::array{warp->first_thread, warp->waiting, warp->deferred});
    add(warp->stacks.bytes);
    for (const auto& frames : warp->stacks.frames) {
      for (const CallFrame& frame : frames) {
        add(std::array{frame.call->index});
        for (const SavedRegister& saved : frame.saved) add(std::array{saved.value});
      }
    }
    parts.push_back(digest(state));
  }
  return !states_.insert(digest(parts)).second;
}

}  // namespace ptxgate::sim
