#pragma once

#include "runtime/calls/allocation.hpp"

namespace ptxgate::runtime {

struct Pool {
  abi::PoolProperties properties{};
  Handle handle = 0;
  bool is_default = false;
  DeviceRights rights;
  std::array<int, 3> reuse_policies{1, 1, 1};
  Word release_threshold = 0;
  Word used = 0;
  Word most_used = 0;
  Word reserved = 0;  ///< What it has taken of its device's memory.
  Word most_reserved = 0;
  std::map<std::uint64_t, Address> blocks;  ///< By id, those that the program has not freed.

  /// Gives back what is not in use, but keeps at least this much of what it has.
  void trim(Word kept);
};

/// The pool from which cudaMallocAsync takes memory at this place.
std::shared_ptr<Pool> current_pool(abi::Location location,
                                   abi::AllocationType type = abi::AllocationType::kPinned);
/// Fails with kInvalidValue.
std::shared_ptr<Pool> find_pool(Handle handle);
/// As the driver does before it lets another allocation fail.
void trim_pools_of(int device);

/// Null unless the block is from a pool, and the program has not freed it.
std::shared_ptr<Pool> pool_of(const Block& block);
/// Frees it with no wait. Returns false, and does nothing, if it is from no pool.
bool free_pooled(const Block& block);

}  // namespace ptxgate::runtime
