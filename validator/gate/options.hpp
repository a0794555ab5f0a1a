#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "arch/products.hpp"
#include "result/cell.hpp"
#include "result/cell_options.hpp"
#include "support/file.hpp"

namespace ptxgate::gate {

struct GateOptions {
  std::vector<CodeRequest> archs;  ///< If not empty, these replace the manifests'.
  std::vector<NamedGpu> targets;   ///< Likewise.
  Strings filters;
  std::set<Evidence> evidence{Evidence::kGpu, Evidence::kCpu, Evidence::kStatic};
  bool interpret_every_level = false;  ///< Also the levels that the GPU runs itself.
  std::uint64_t cpu_budget = 3'000'000'000;
  /// Past this many instructions, slow ones count for more, so that no case runs into the timeout.
  std::uint64_t cpu_unweighed = 100'000'000;
  /// The most bytes of buffers in an interpreted case. Every core may be holding one.
  std::uint64_t cpu_bytes = 500'000'000;
  std::vector<fs::path> toolkits;  ///< Empty for the default one.
  std::vector<fs::path> driver_folders;
  fs::path cache;
  std::uint64_t cache_bytes = 0;
  fs::path save_failures;
  std::uint64_t seed = 1;
  double timeout = 120;
  unsigned jobs = 1;
  std::vector<int> devices{0};  ///< Empty for all.
  bool thorough = false;
  bool cold_l2 = false;
  bool require_gpu = false;
  bool isolate_cells = false;
  bool strict = false;

  /// The start of a command that reproduces a cell, and the options that must be repeated in it.
  std::string program = "ptxgate";
  Strings repeated_options;
  Strings repeated_build_options;  ///< These are not repeated for a bundle.

  bool selects(const Cell& cell) const {
    return evidence.contains(cell.key.evidence) && passes_filters(cell, filters);
  }
};

}  // namespace ptxgate::gate
