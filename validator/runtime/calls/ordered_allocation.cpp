// Allocating and freeing in a stream's order. Both count as a write of the whole block, so a use
// that is not ordered between them is a race.

#include "runtime/calls/pools.hpp"
#include "runtime/core/streams.hpp"

namespace ptxgate::runtime {
namespace {

/// A pool takes memory in pieces of this size.
constexpr Word kPoolStep = Word{32} << 20U;

struct OrderedBlocks {
  std::map<std::uint64_t, std::shared_ptr<Pool>> pools;  ///< By a block's id.
  std::set<std::uint64_t> being_freed;
};

Block::Kind kind_in(const Pool& pool) {
  if (pool.properties.type == abi::AllocationType::kManaged) return Block::Kind::kManaged;
  return pool.properties.location.is_device() ? Block::Kind::kPooled : Block::Kind::kPinned;
}

void set_reserved(Pool& pool, Word bytes) {
  if (kind_in(pool) == Block::Kind::kPooled)
    charge_memory(pool.properties.location.id, static_cast<std::int64_t>(bytes - pool.reserved));
  pool.reserved = bytes;
  pool.most_reserved = std::max(pool.most_reserved, bytes);
}

void make_room_in(Pool& pool, Word bytes) {
  const Word needed = rounded_size(pool.used + rounded_size(bytes, 1), kPoolStep);
  if (needed <= pool.reserved) return;
  const auto& wanted = pool.properties;
  if (wanted.most_bytes != 0 && needed > rounded_size(wanted.most_bytes, kPoolStep))
    fail(Error::kOutOfMemory, "the pool would grow past its maxSize");
  if (wanted.location.is_device() && needed - pool.reserved > memory_left(wanted.location.id))
    trim_pools_of(wanted.location.id);
  set_reserved(pool, needed);
}

void allocate_in_order(Address* address, Word bytes, const std::shared_ptr<Pool>& pool,
                       Handle stream) {
  *given(address) = 0;
  const bool is_captured = is_capturing(stream);
  if (bytes == 0) return;
  if (is_captured) {
    if (kind_in(*pool) != Block::Kind::kPooled) not_modelled("a graph's allocation on the host");
    *address = capture_allocation(stream, bytes);
    return;
  }
  make_room_in(*pool, bytes);
  const Block& block = add_block({.kind = kind_in(*pool),
                                  .extent = {0, bytes},
                                  .device = pool->properties.location.id,
                                  .readers = pool->rights.readers,
                                  .writers = pool->rights.writers});
  pool->used += bytes;
  pool->most_used = std::max(pool->most_used, pool->used);
  pool->blocks[block.id] = *address = block.extent.offset;
  lasting<OrderedBlocks>().pools[block.id] = pool;
  submit(stream, Task{[] {}, {}, {block.extent}});
}

void allocate_from_given_pool(Address* address, Word bytes, Handle pool, Handle stream) {
  allocate_in_order(address, bytes, find_pool(pool), stream);
}

void allocate_from_current_pool(Address* address, Word bytes, Handle stream) {
  allocate_in_order(address, bytes,
                    current_pool({abi::Location::Type::kDevice, context_of(stream).device}),
                    stream);
}

/// The pool can give the bytes out again at once, to work that follows the free.
std::shared_ptr<Pool> return_to_pool(const Block& block) {
  auto pool = pool_of(block);
  if (!pool) return nullptr;
  lasting<OrderedBlocks>().pools.erase(block.id);
  pool->blocks.erase(block.id);
  pool->used -= block.extent.size;
  return pool;
}

void require_not_being_freed(const Block& block) {
  if (lasting<OrderedBlocks>().being_freed.contains(block.id))
    fail(Error::kInvalidValue, "'" + block.name + "' was freed before");
}

void free_in_order(Address address, Handle stream) {
  const bool is_captured = is_capturing(stream);
  if (address == 0) return;
  if (is_captured) return capture_free(stream, address);
  if (free_graph_allocation(address, stream)) return;
  const Block* block = block_starting_at(address);
  require(block != nullptr);
  require_not_being_freed(*block);
  const auto pool = return_to_pool(*block);
  require(pool || block->kind == Block::Kind::kDevice,
          block->kind == Block::Kind::kManaged ? Error::kNotSupported : Error::kInvalidValue);
  lasting<OrderedBlocks>().being_freed.insert(block->id);
  const auto remove = [address, id = block->id, pool] {
    lasting<OrderedBlocks>().being_freed.erase(id);
    if (const Block* still = block_at(address); still != nullptr && still->id == id)
      remove_block(*still);
    if (pool) pool->trim(pool->release_threshold);
  };
  submit(stream, Task{remove, {}, {block->extent}});
}

}  // namespace

void Pool::trim(Word kept) {
  set_reserved(*this, sim::aligned_up(std::clamp(kept, used, reserved), kPoolStep));
}

std::shared_ptr<Pool> pool_of(const Block& block) {
  const auto& pools = lasting<OrderedBlocks>().pools;
  const auto found = pools.find(block.id);
  return found != pools.end() ? found->second : nullptr;
}

bool free_pooled(const Block& block) {
  require_not_being_freed(block);
  const auto pool = return_to_pool(block);
  if (!pool) return false;
  remove_block(block);
  pool->trim(pool->release_threshold);
  return true;
}

PTXGATE_CALLS(ordered_allocation){
    call<"cudaMallocAsync", allocate_from_current_pool>(),
    call<"cuMemAllocAsync", allocate_from_current_pool>(),
    call<"cudaMallocFromPoolAsync", allocate_from_given_pool>(),
    call<"cuMemAllocFromPoolAsync", allocate_from_given_pool>(),
    call<"cudaFreeAsync", free_in_order>(),
    call<"cuMemFreeAsync", free_in_order>(),
};

}  // namespace ptxgate::runtime
