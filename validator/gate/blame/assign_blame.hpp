#pragma once

#include <string>
#include <vector>

#include "gate/evidence/judged.hpp"
#include "result/cell.hpp"
#include "suite/suite.hpp"

namespace ptxgate::gate {

/// The tool that turned a cell's PTX into machine code.
struct Assembler {
  Culprit component = Culprit::kUnknown;
  std::string version;

  std::string name() const {
    return std::string(name_of(component)) + (version.empty() ? "" : " " + version);
  }
};

/// Another path's result for the same case.
struct PathResult {
  std::string name;  ///< "ptx-80/forced"
  bool from_nvrtc = false;
  int level = 0;  ///< The capability that its source was compiled for.
  bool right = false;
};

/// Everything known about one wrong result.
struct BlameCase {
  PathResult own;
  std::vector<PathResult> others;
  Assembler assembler;
  std::string nvrtc_version;
  Outcome at_level_zero;      ///< The same cell without optimisation.
  Outcome interpreted;        ///< The same PTX on the CPU, with the checkers.
  bool order_matters = true;  ///< As in PtxTraits.
  bool approximates = true;   ///< As in PtxTraits.
  /// The interpreter's results rest on the specification alone, which leaves rounding open.
  bool is_modelled = false;
  bool repeatable = false;
  bool may_race = true;
  bool may_be_rounding = true;
  bool source_tests_arch = false;   ///< It mentions __CUDA_ARCH__.
  bool source_tests_nvrtc = false;  ///< It mentions __CUDACC_RTC__, or NVRTC has its own options.

  std::string repeats = "four runs agree bit for bit";  ///< What makes it `repeatable`.
  /// The kernel is a program's: the interpreter ran only some blocks of it, and it was the driver's
  /// JIT that compiled it at level 0.
  bool is_of_a_program = false;
  bool interpreter_agrees = false;  ///< In those blocks, the GPU did what the PTX says.
};

/// Names a component only where nothing else that was tried explains the result.
Blame assign_blame(const BlameCase& known);

/// For a canary's cell: says what became of its defect, and waives a failure that is that defect
/// unless this version is recorded as fixed.
void note_known_defect(Judged& judged, const KnownDefect& defect, const Assembler& assembler);

}  // namespace ptxgate::gate
