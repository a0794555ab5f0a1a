// Reserved ranges of addresses, physical allocations, and the mappings between them.

#include "runtime/calls/virtual_memory.hpp"

#include <sys/mman.h>

#include <utility>

#include "pose/properties.hpp"
#include "runtime/calls/allocation.hpp"
#include "runtime/core/work.hpp"

namespace ptxgate::runtime {
namespace {

constexpr Word kGranularity = Word{2} << 20U;

/// Their sizes, by their starts. Each is the host's too, so nothing else is ever put there.
struct ReservedRanges : std::map<Address, Word> {};

Address map_host_range(Address hint, Word bytes, int protection) {
  void* start =
      mmap(host_bytes(hint), bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, Error::kOutOfMemory);
  return reinterpret_cast<Address>(start);
}

/// Its handle and each of its mappings hold it.
struct Physical {
  abi::PhysicalProperties properties;
  Extent bytes;
  Handle handle = 0;
  int retained = 1;
  bool was_mapped = false;
  std::set<Address> mappings;

  Physical(const abi::PhysicalProperties& wanted, Word size) : properties(wanted) {
    charge(static_cast<std::int64_t>(rounded_size(size, 1)));
    bytes = {map_host_range(0, size, PROT_READ | PROT_WRITE), size};
  }
  Physical(const Physical&) = delete;
  Physical& operator=(const Physical&) = delete;
  ~Physical() {
    munmap(host_bytes(bytes.offset), bytes.size);
    charge(-static_cast<std::int64_t>(bytes.size));
  }

  void charge(std::int64_t change) const {
    if (properties.location.is_device()) charge_memory(properties.location.id, change);
  }
};

Physical& physical_of(const Block& block) {
  return *static_cast<Physical*>(block.detail.get());
}

std::shared_ptr<Physical> find_physical(Handle handle) {
  return find_handle<Physical>(handle, Error::kInvalidValue);
}

void reserve_range(Address* start, Word bytes, Word alignment, Address hint, Word flags) {
  require(start != nullptr && bytes != 0 && bytes % kGranularity == 0 && flags == 0);
  require((alignment & (alignment - 1)) == 0 && hint % kGranularity == 0);
  alignment = std::max(alignment, kGranularity);
  const Word mapped = rounded_size(bytes, 1) + rounded_size(alignment, 1);
  // A program that grows a range asks for the addresses just after it.
  const Address first = map_host_range(hint, mapped, PROT_NONE);
  *start = sim::aligned_up(first, alignment);
  if (*start != first) munmap(host_bytes(first), *start - first);
  munmap(host_bytes(*start + bytes), first + mapped - (*start + bytes));
  lasting<ReservedRanges>()[*start] = bytes;
}

/// The mappings that overlap the bytes, in order.
std::vector<Block*> mappings_in(Extent bytes) {
  require(bytes.size != 0 && bytes.offset % kGranularity == 0 && bytes.size % kGranularity == 0);
  std::vector<Block*> mappings;
  for (Address at = bytes.offset; at - bytes.offset < bytes.size;) {
    require(reserved_range_at(at).size != 0);
    Block* block = block_at(at);
    if (block != nullptr) mappings.push_back(block);
    at = block != nullptr ? block->extent.end() : at + kGranularity;
  }
  return mappings;
}

/// The same, but it fails if the bytes hold only a part of one.
std::vector<Block*> whole_mappings_in(Extent bytes) {
  auto mappings = mappings_in(bytes);
  for (const Block* block : mappings)
    require(bytes.holds(block->extent.offset, block->extent.size));
  return mappings;
}

void free_range(Address start, Word bytes) {
  const Extent range = reserved_range_at(start);
  require(range.offset == start && range.size == bytes && mappings_in(range).empty());
  munmap(host_bytes(start), bytes);
  lasting<ReservedRanges>().erase(start);
}

void check_physical(const abi::PhysicalProperties& properties) {
  require(properties.type == abi::AllocationType::kPinned);
  check_location(properties.location, Error::kInvalidDevice);
  require((properties.handle_types & ~abi::kLinuxHandleTypes) == 0);
}

void get_granularity(Word* bytes, const abi::PhysicalProperties* properties, unsigned option) {
  require(properties != nullptr && option <= 1);
  *given(bytes) = kGranularity;
}

void create_physical(Handle* handle, Word bytes, const abi::PhysicalProperties* wanted,
                     Word flags) {
  require(handle != nullptr && bytes != 0 && bytes % kGranularity == 0 && flags == 0);
  check_physical(*given(wanted));
  const auto physical = std::make_shared<Physical>(*wanted, bytes);
  if (pose::device_attribute(posed_gpu(), 0, pose::kHasCompression) == 0)
    physical->properties.compression = 0;
  *handle = physical->handle = add_handle(physical, nullptr);
}

/// The handle stays valid while a mapping holds the allocation, which can be retained again.
void retire_if_unused(const Physical& physical) {
  if (physical.retained == 0 && physical.mappings.empty()) remove_handle(physical.handle);
}

void release_physical(Handle handle) {
  const auto physical = find_physical(handle);
  require(physical->retained > 0);
  --physical->retained;
  retire_if_unused(*physical);
}

void retain_physical(Handle* handle, Address address) {
  const Block* block = block_at(address);
  require(block != nullptr && block->kind == Block::Kind::kMapped);
  *given(handle) = physical_of(*block).handle;
  ++physical_of(*block).retained;
}

void get_physical_properties(abi::PhysicalProperties* properties, Handle handle) {
  *given(properties) = find_physical(handle)->properties;
}

/// The interpreter knows which bytes are unset by their address. Once an allocation has had two
/// addresses that would raise false alarms, so all its bytes count as set.
void count_as_set(const Block& block) {
  interpreter().free(block.extent.offset);
  interpreter().allocate({block.extent.size, block.name, true, block.extent.offset,
                          host_bytes(physical_of(block).bytes.offset)});
}

void map_physical(Address start, Word bytes, Word offset, Handle handle, Word flags) {
  const auto physical = find_physical(handle);
  require(flags == 0 && mappings_in({start, bytes}).empty());
  require(offset == 0 && bytes == physical->bytes.size, Error::kNotSupported);
  add_block({.kind = Block::Kind::kMapped,
             .extent = {start, bytes},
             .device = physical->properties.location.id,
             .detail = physical},
            host_bytes(physical->bytes.offset));
  physical->mappings.insert(start);
  if (!std::exchange(physical->was_mapped, true)) return;
  for (const Address mapping : physical->mappings) count_as_set(*block_at(mapping));
}

void unmap_physical(Address start, Word bytes) {
  whole_mappings_in({start, bytes});
  finish(all_work());
  for (const Block* block : whole_mappings_in({start, bytes})) {
    physical_of(*block).mappings.erase(block->extent.offset);
    retire_if_unused(physical_of(*block));
    remove_block(*block);
  }
}

void set_mapping_access(Address start, Word bytes, const abi::Access* accesses, Word count) {
  require(accesses != nullptr && count != 0 && is_in_blocks({start, bytes}));
  for (Block* block : whole_mappings_in({start, bytes})) {
    const abi::Location home = physical_of(*block).properties.location;
    DeviceRights rights{block->readers, block->writers};
    for (const abi::Access& access : std::span(accesses, count)) {
      check_location(access.location, Error::kInvalidValue);
      require(access.location.is_device() || !home.is_device(), Error::kNotSupported);
      if (!access.location.is_device())
        not_modelled("the host's access to memory from cuMemCreate");
      rights.grant(access, home);
    }
    // Work that was queued before keeps the rights that it had.
    if ((block->readers & ~rights.readers) != 0 || (block->writers & ~rights.writers) != 0)
      finish(all_work());
    block->readers = rights.readers;
    block->writers = rights.writers;
  }
}

void get_mapping_access(Word* rights, const abi::Location* location, Address address) {
  const Block* block = block_at(address);
  require(block != nullptr && block->kind == Block::Kind::kMapped);
  check_location(*given(location), Error::kInvalidDevice);
  *given(rights) = location->is_device()
                       ? DeviceRights{block->readers, block->writers}.of(location->id)
                       : abi::Access::kNone;
}

}  // namespace

Extent reserved_range_at(Address address) {
  const auto& ranges = lasting<ReservedRanges>();
  const auto next = ranges.upper_bound(address);
  if (next == ranges.begin()) return {};
  const Extent range{std::prev(next)->first, std::prev(next)->second};
  return range.holds(address, 1) ? range : Extent{};
}

const abi::PhysicalProperties& properties_of_mapping(const Block& block) {
  return physical_of(block).properties;
}

PTXGATE_CALLS(virtual_memory){
    call<"cuMemAddressReserve", reserve_range, Needs::kDriver>(),
    call<"cuMemAddressFree", free_range, Needs::kDriver>(),
    call<"cuMemGetAllocationGranularity", get_granularity, Needs::kDriver>(),
    call<"cuMemCreate", create_physical, Needs::kDriver>(),
    call<"cuMemRelease", release_physical, Needs::kDriver>(),
    call<"cuMemRetainAllocationHandle", retain_physical, Needs::kDriver>(),
    call<"cuMemGetAllocationPropertiesFromHandle", get_physical_properties, Needs::kDriver>(),
    call<"cuMemMap", map_physical, Needs::kDriver>(),
    call<"cuMemUnmap", unmap_physical, Needs::kDriver>(),
    call<"cuMemSetAccess", set_mapping_access, Needs::kDriver>(),
    call<"cuMemGetAccess", get_mapping_access, Needs::kDriver>(),
};

}  // namespace ptxgate::runtime
