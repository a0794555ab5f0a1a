// Pinned memory, and the program's own memory once it is registered.

#include <sys/mman.h>
#include <unistd.h>

#include "runtime/calls/allocation.hpp"
#include "runtime/calls/pools.hpp"
#include "runtime/core/streams.hpp"

namespace ptxgate::runtime {
namespace {

/// With unified addressing all such memory is mapped, asked for or not.
constexpr unsigned kMappedForDevice = 2;

/// The bytes that are registered, by their start. A reset leaves entries whose blocks have gone.
struct RegisteredStarts : std::set<Address> {};

void allocate_pinned_with_flags(Address* address, Word bytes, unsigned flags) {
  *given(address) = 0;
  require(flags <= 7);
  if (bytes == 0) return;
  require_no_capture();
  *address =
      add_block({.kind = Block::Kind::kPinned, .extent = {0, bytes}, .flags = flags}).extent.offset;
}

void allocate_pinned(Address* address, Word bytes) {
  allocate_pinned_with_flags(address, bytes, 0);
}

void free_pinned(Address address) {
  if (address == 0) return;
  const Block* block = block_starting_at(address);
  require(block != nullptr && block->kind == Block::Kind::kPinned);
  if (!free_pooled(*block)) free_block(*block);
}

bool is_mapped_by_host(Extent bytes) {
  const Word page = sysconf(_SC_PAGESIZE);
  const Address first = bytes.offset / page * page;
  return msync(host_bytes(first), bytes.end() - first, MS_ASYNC) == 0;
}

void register_on_host(Address address, Word bytes, unsigned flags) {
  constexpr unsigned kOtherDevicesMemory = 4;
  require(address != 0 && bytes != 0 && bytes <= ~address && flags <= 15);
  if ((flags & kOtherDevicesMemory) != 0) not_modelled("the registration of I/O memory");
  require_no_capture();
  const Block* first = block_at(address);
  require(first == nullptr || first->kind == Block::Kind::kRegistered);
  require(first == nullptr, Error::kHostMemoryAlreadyRegistered);
  auto& starts = lasting<RegisteredStarts>();
  for (auto next = starts.lower_bound(address); next != starts.end() && *next < address + bytes;) {
    require(block_at(*next) == nullptr, Error::kHostMemoryAlreadyRegistered);
    next = starts.erase(next);
  }
  require(is_mapped_by_host({address, bytes}));
  add_block({.kind = Block::Kind::kRegistered, .extent = {address, bytes}, .flags = flags});
  starts.insert(address);
}

void unregister_on_host(Address address) {
  require(address != 0);
  const Block* block = block_at(address);
  require(block != nullptr, Error::kHostMemoryNotRegistered);
  require(block->kind == Block::Kind::kRegistered && block->extent.offset == address);
  free_block(*block);
  lasting<RegisteredStarts>().erase(address);
}

const Block& host_block_at(Address address) {
  const Block* block = block_at(address);
  require(block != nullptr && block->is_on_host());
  return *block;
}

void get_address_for_device(Address* on_device, Address address, unsigned flags) {
  require(flags == 0 && host_block_at(address).kind != Block::Kind::kManaged);
  *given(on_device) = address;
}

void get_host_flags(unsigned* flags, Address address) {
  const Block& block = host_block_at(address);
  *given(flags) = (block.kind == Block::Kind::kManaged ? 0 : block.flags) | kMappedForDevice;
}

}  // namespace

PTXGATE_CALLS(host_memory){
    call<"cudaMallocHost", allocate_pinned>(),
    call<"cuMemAllocHost_v2", allocate_pinned>(),
    call<"cudaHostAlloc", allocate_pinned_with_flags>(),
    call<"cuMemHostAlloc", allocate_pinned_with_flags>(),
    call<"cudaFreeHost", free_pinned>(),
    call<"cuMemFreeHost", free_pinned>(),
    call<"cudaHostRegister", register_on_host>(),
    call<"cuMemHostRegister_v2", register_on_host>(),
    call<"cudaHostUnregister", unregister_on_host>(),
    call<"cuMemHostUnregister", unregister_on_host>(),
    call<"cudaHostGetDevicePointer", get_address_for_device>(),
    call<"cuMemHostGetDevicePointer_v2", get_address_for_device>(),
    call<"cudaHostGetFlags", get_host_flags>(),
    call<"cuMemHostGetFlags", get_host_flags>(),
};

}  // namespace ptxgate::runtime
