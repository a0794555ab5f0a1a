#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/json.hpp"
#include "support/text.hpp"

namespace ptxgate::gpu {

/// Many small kernels of one module, each launched once and not timed. Each takes the address of
/// the input, the address of a zeroed output of its own, and `values`.
struct BatchRequest {
  std::string image_file;
  bool optimise = true;  ///< If not, the JIT runs at level 0.
  Strings kernels;
  std::vector<std::size_t> output_bytes;  ///< For each kernel; a multiple of 256.
  std::string input_file;
  std::vector<std::uint32_t> values;
  std::uint32_t blocks = 1;
  std::uint32_t threads = 1;
  std::string output_file;  ///< If there is one, it gets all the outputs.
  double timeout = 0;       ///< Seconds for the load, and again for the launches.
};

struct BatchReply {
  enum class End { kRan, kRefused, kLoadCrashed, kFaulted };

  End end = End::kRan;
  std::string message;
  Strings digests;  ///< Of each kernel's output, if all ran.
  bool timed_out = false;
};

constexpr auto names_of(BatchReply::End) {
  return std::array{"ran", "refused", "load-crashed", "faulted"};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchRequest, image_file, optimise, kernels, output_bytes,
                                   input_file, values, blocks, threads, output_file, timeout)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchReply, end, message, digests, timed_out)

}  // namespace ptxgate::gpu
