#pragma once

#include <unordered_map>

#include "sim/exec/threads.hpp"

namespace ptxgate::sim {

/// Finds barriers and warp exchanges that not all of their threads reach.
///
/// A thread may return early, and is then not waited for. A thread that branches past a barrier
/// exits without reaching it too, so the two are told apart by the last store instruction that the
/// thread ran. If that instruction comes after the barrier, and the threads that did wait run it
/// too, the thread has skipped the barrier.
class DivergenceChecker {
 public:
  explicit DivergenceChecker(Machine& machine) : machine_(machine) {}

  /// A compiler can merge the store of an early return with another, and only line information
  /// shows that. So in compiled PTX with no line information, such a case is only a suspicion.
  bool has_suspicion() const { return suspicion_; }

  void starting(const Block& block);
  void storing(const Warp& warp, const Instruction& op, Mask lanes);
  void meeting(const Warp& warp, const Gathering& met);
  /// These two are called when a warp arrives at a barrier of the whole block, and when that
  /// barrier opens.
  void joining_block(const Warp& warp, const Instruction& op, const Instruction& first_at);
  void ordering_block(const Block& block, const Instruction& op);

 private:
  struct Absence {
    ThreadId thread = 0;
    const Instruction* meeting = nullptr;
  };

  struct WarpState {
    Row last_store{};  ///< The index of an instruction, or 0.
    /// Maps the last store of each thread that was absent from a barrier or an exchange to that
    /// absence, and to the lanes of this warp that were present.
    std::unordered_map<const Instruction*, std::pair<Absence, Mask>> absences;
  };

  void note_absent(const Warp& from, Mask absent, const Instruction& op, const Warp& by,
                   Mask present);

  Machine& machine_;
  bool suspicion_ = false;
  std::vector<WarpState> warps_;
  std::vector<ThreadId> first_to_join_;
};

}  // namespace ptxgate::sim
