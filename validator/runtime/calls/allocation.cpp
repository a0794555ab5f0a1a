// Allocating and freeing device memory and managed memory.

#include "runtime/calls/allocation.hpp"

#include <fmt/format.h>

#include "pose/properties.hpp"
#include "runtime/abi/copies.hpp"
#include "runtime/calls/pools.hpp"
#include "runtime/core/streams.hpp"

namespace ptxgate::runtime {
namespace {

/// For no bytes the runtime gives a null pointer, and the driver an error.
bool starts_allocation(Address* address, Word bytes) {
  require(address != nullptr && (bytes != 0 || current_call().api == Api::kRuntime));
  if (bytes != 0) require_no_capture();
  *address = 0;
  return bytes != 0;
}

void allocate_on_device(Address* address, Word bytes) {
  if (!starts_allocation(address, bytes)) return;
  const Word charged = rounded_size(bytes, kAllocationStep);
  const int device = current_context().device;
  if (charged > memory_left(device)) trim_pools_of(device);
  *address = add_block({.extent = {0, bytes}, .charged = charged}).extent.offset;
}

Word size_product(Word left, Word right) {
  require(right == 0 || left <= UINT64_MAX / right);
  return left * right;
}

void allocate_rows(Address* address, Word* pitch, Word width, Word rows) {
  require(pitch != nullptr);
  const Word row_bytes = rounded_size(width, kAllocationStep);
  allocate_on_device(address, size_product(row_bytes, rows));
  *pitch = *address != 0 ? row_bytes : 0;
}

void allocate_rows_of_elements(Address* address, Word* pitch, Word width, Word rows,
                               unsigned element_bytes) {
  require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
  allocate_rows(address, pitch, width, rows);
}

void allocate_layers(abi::PitchedPointer* box, abi::Triple size) {
  allocate_rows(&given(box)->start, &box->pitch, size.x, size_product(size.y, size.z));
  box->width = size.x;
  box->height = size.y;
}

/// It takes none of the device's memory, since it can move to the host.
void allocate_managed(Address* address, Word bytes, unsigned attachment) {
  if (!starts_allocation(address, bytes)) return;
  require(attachment == 1 || attachment == 2);
  *address = add_block({.kind = Block::Kind::kManaged, .extent = {0, bytes}, .flags = attachment})
                 .extent.offset;
}

void free_on_device(Address address) {
  require_no_capture();
  if (address == 0 || free_graph_allocation(address)) return;
  const Block* block = block_starting_at(address);
  if (block != nullptr && free_pooled(*block)) return;
  if (block == nullptr)
    fail(Error::kInvalidValue, "no allocation starts at that address, or it was freed before");
  require(block->kind == Block::Kind::kDevice ||
          (block->kind == Block::Kind::kManaged && block->flags != 0));
  free_block(*block);
}

void get_memory_left(Word* left, Word* total) {
  if (left != nullptr) *left = memory_left(current_context().device);
  if (total != nullptr) *total = pose::total_memory(posed_gpu());
}

}  // namespace

Block* block_starting_at(Address address) {
  Block* block = block_at(address);
  return block != nullptr && block->extent.offset == address ? block : nullptr;
}

void free_block(const Block& block) {
  require_no_capture();
  const Address address = block.extent.offset;
  const std::uint64_t id = block.id;
  Marker users =
      block.is_on_host() || block.context == nullptr ? all_work() : work_of(*block.context);
  users.add(work_of(current_context()));
  for (unsigned device = 0; device < settings().devices; ++device) {
    const Context& other = primary_context(static_cast<int>(device));
    if (other.peers.contains(block.context)) users.add(work_of(other));
  }
  finish(users);
  // That work may have freed it.
  const Block* still = block_at(address);
  require(still != nullptr && still->id == id);
  remove_block(*still);
}

Word memory_left(int device) {
  return pose::free_memory(posed_gpu()) - used_memory(device);
}

Word rounded_size(Word bytes, Word step) {
  require(bytes < Word{1} << 62U, Error::kOutOfMemory);
  return sim::aligned_up(bytes, step);
}

void check_location(abi::Location location, Error for_no_such_device) {
  using Type = abi::Location::Type;
  require(location.type >= Type::kDevice && location.type <= Type::kCurrentHostNode);
  require(location.type != Type::kHostNode || location.id == 0);
  if (location.is_device())
    require(static_cast<unsigned>(location.id) < settings().devices, for_no_such_device);
}

void DeviceRights::grant(const abi::Access& access, abi::Location home) {
  const auto [location, rights] = access;
  require(location.is_device() && (rights == abi::Access::kNone || rights == abi::Access::kRead ||
                                   rights == abi::Access::kReadWrite));
  if (home.is_device() && home != location && rights != abi::Access::kNone &&
      !pose::has_peer_access(posed_gpu())) {
    fail(Error::kInvalidDevice,
         fmt::format("one {} cannot use the memory of another", posed_gpu().name));
  }
  const std::uint32_t bit = 1U << static_cast<unsigned>(location.id);
  readers = rights != abi::Access::kNone ? readers | bit : readers & ~bit;
  writers = rights == abi::Access::kReadWrite ? writers | bit : writers & ~bit;
}

abi::Access::Rights DeviceRights::of(int device) const {
  if (sim::has_lane(writers, device)) return abi::Access::kReadWrite;
  return sim::has_lane(readers, device) ? abi::Access::kRead : abi::Access::kNone;
}

PTXGATE_CALLS(allocation){
    call<"cudaMalloc", allocate_on_device>(),
    call<"cuMemAlloc_v2", allocate_on_device>(),
    call<"cudaMallocPitch", allocate_rows>(),
    call<"cuMemAllocPitch_v2", allocate_rows_of_elements>(),
    call<"cudaMalloc3D", allocate_layers>(),
    call<"cudaMallocManaged", allocate_managed>(),
    call<"cuMemAllocManaged", allocate_managed>(),
    call<"cudaFree", free_on_device>(),
    call<"cuMemFree_v2", free_on_device>(),
    call<"cudaMemGetInfo", get_memory_left>(),
    call<"cuMemGetInfo_v2", get_memory_left>(),
};

}  // namespace ptxgate::runtime
