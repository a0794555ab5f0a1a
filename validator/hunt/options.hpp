#pragma once

#include <cstdint>
#include <optional>

#include "arch/architecture.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace ptxgate::hunt {

struct HuntOptions {
  fs::path output;
  double seconds = 300;
  std::uint64_t programs = UINT64_MAX;  ///< It ends after this many, if time remains.
  std::uint64_t seed = 0;
  unsigned jobs = 1;
  double timeout = 10;  ///< Seconds for each compilation and launch of a batch.
  fs::path toolkit;     ///< Empty for the default one.
  fs::path driver_folder;
  int device = 0;
  std::optional<Target> target;  ///< What ptxas compiles for if there is no GPU.
  bool uses_ptxas = true;
  bool uses_jit = true;
  bool require_gpu = false;
  /// These two start and end a command that reproduces a finding.
  std::string program = "ptxgate";
  Strings repeated_options;
};

}  // namespace ptxgate::hunt
