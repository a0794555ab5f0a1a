#pragma once

#include <cstdint>

#include "arch/architecture.hpp"

namespace ptxgate::inline arch {

/// The most that one SM holds.
struct Multiprocessor {
  std::uint64_t shared_kib_per_block;
  std::uint64_t shared_kib;
  std::uint64_t threads;
  std::uint64_t blocks;
};

/// Null if the capability is not known.
const Multiprocessor* multiprocessor_of(Target target);

}  // namespace ptxgate::inline arch
