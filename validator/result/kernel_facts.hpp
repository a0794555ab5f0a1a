#pragma once

#include <optional>
#include <string>

#include "result/measurements.hpp"
#include "support/text.hpp"

namespace ptxgate::inline result {

/// The image that the driver used or, for static evidence, would use.
struct PathTaken {
  std::string image;      ///< "sm_90", "compute_80"
  bool compiled = false;  ///< Whether the JIT compiled it.
};

enum class Culprit { kUnknown, kSource, kNvrtc, kPtxas, kDriverJit };
constexpr auto names_of(Culprit) {
  return std::array{"unknown", "source", "nvrtc", "ptxas", "driver-jit"};
}

struct Blame {
  Culprit component = Culprit::kUnknown;
  std::string version;
  Strings evidence;
};

enum class DefectState { kPresent, kFixed, kRegressed, kUnconfirmed };
constexpr auto names_of(DefectState) {
  return std::array{"present", "fixed", "regressed", "unconfirmed"};
}

/// What a canary showed about one compiler.
struct DefectSighting {
  std::string summary;
  std::string compiler;  ///< "ptxas 13.0.88"
  DefectState state = DefectState::kUnconfirmed;
};

/// What was seen while a kernel's cell was judged.
struct Observed {
  std::optional<PathTaken> path;
  std::optional<Timing> timing;
  std::optional<Resources> resources;
  std::optional<std::uint64_t> instructions;  ///< That the interpreter ran, summed over threads.
  std::optional<bool> idle_case;  ///< Set if the case expects no output to be written or changed.
  /// Set if the interpreter met an instruction that is modelled from the specification.
  std::optional<bool> modelled;
  std::optional<Blame> blame;
  std::optional<DefectSighting> known_defect;
  /// Why a launch that passed statically may still be refused. It is stored only in the message.
  std::string doubt;
};

/// What a cell of `run` or `build` adds.
struct KernelFacts : Observed {
  bool against_interpreter = false;  ///< The kernel has no reference and no `expect` file.
  bool compiled_ahead = false;       ///< NVRTC ran when a bundle was built, not in this run.
  bool is_canary = false;            ///< The kernel has a `known_defect`.
};

}  // namespace ptxgate::inline result
