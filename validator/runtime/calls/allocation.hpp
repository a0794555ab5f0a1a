#pragma once

#include "runtime/abi/memory.hpp"
#include "runtime/core/blocks.hpp"

// What the calls for the several kinds of memory share.
namespace ptxgate::runtime {

/// The driver aligns allocations and pitches to this.
constexpr Word kAllocationStep = 512;

/// Null unless a block starts at the address.
Block* block_starting_at(Address address);

/// Waits for the work that can reach the block, as the driver does, and then removes it.
void free_block(const Block& block);

Word memory_left(int device);

/// Rounds up, and fails with kOutOfMemory for a size that no address space holds.
Word rounded_size(Word bytes, Word step);

/// Fails unless it names a device of the process, or the host.
void check_location(abi::Location location, Error for_no_such_device);

/// Which devices may use a pool's memory or a mapping.
struct DeviceRights {
  std::uint32_t readers = 0;
  std::uint32_t writers = 0;

  /// Fails if the device cannot have these rights to memory that lies at `home`.
  void grant(const abi::Access& access, abi::Location home);
  abi::Access::Rights of(int device) const;
};

/// Whether the program has asked that copies and fills with no stream always wait for this block.
bool is_synchronous(const Block& block);

}  // namespace ptxgate::runtime
