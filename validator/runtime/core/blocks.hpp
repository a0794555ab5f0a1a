#pragma once

#include "runtime/core/context.hpp"

namespace ptxgate::runtime {

/// Memory that the GPU can reach: one allocation, mapping or variable.
struct Block {
  enum class Kind : std::uint8_t {
    kDevice,
    kPooled,      ///< From cudaMallocAsync or a graph.
    kMapped,      ///< Part of a reserved range. A copy may run on into the next such block.
    kArray,       ///< The texels of an array.
    kDescriptor,  ///< A texture or surface object. Its address is its handle.
    kVariable,
    kManaged,
    kPinned,
    kRegistered,
  };

  Kind kind = Kind::kDevice;
  Extent extent;
  Context* context = nullptr;  ///< Its reset frees the block. Null for one that outlives contexts.
  int device = 0;
  unsigned flags = 0;  ///< As the program gave them.
  Word charged = 0;    ///< What it takes of its device's memory.
  /// Bit n is set if kernels on device n may read it, or write it, without being its context's
  /// peer.
  std::uint32_t readers = 0;
  std::uint32_t writers = 0;
  std::uint64_t id = 0;          ///< Counts the process's blocks.
  std::string name;              ///< What findings call it.
  std::shared_ptr<void> detail;  ///< For the calls that made it. It goes when the block does.
  bool is_present = true;

  /// Whether the host can use its address too.
  bool is_on_host() const { return kind >= Kind::kManaged; }
};

/// Makes a block in the current context, and names it after the current call unless it has a name.
/// Only managed, pinned and registered bytes start as set. For kRegistered and kMapped give the
/// address in `extent`, and for kMapped also `bytes`, where the content lies. Fails with
/// kOutOfMemory if the device has not `charged` bytes left.
Block& add_block(Block wanted, char* bytes = nullptr);
/// It does not wait for work that uses the block.
void remove_block(const Block& block);
/// For a graph's allocation, which keeps its address from one launch to the next. While it is
/// absent, a use is one after a free. When it comes back, its bytes are unset.
void set_present(Block& block, bool is_present);

/// Null if the address is in none, as that of pageable memory is.
Block* block_at(Address address);
/// Whether all the bytes lie in one block, or in mapped ones with no gap.
bool is_in_blocks(Extent bytes);

/// For memory that is no block, such as a physical allocation or what a pool holds. A positive
/// change can fail with kOutOfMemory.
void charge_memory(int device, std::int64_t change);
Word used_memory(int device);

/// Frees a context's blocks.
void remove_blocks_of(const Context& context);

}  // namespace ptxgate::runtime
