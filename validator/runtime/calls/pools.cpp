// Making pools, and their settings.

#include "runtime/calls/pools.hpp"

namespace ptxgate::runtime {
namespace {

using abi::AllocationType, abi::Location;

/// cudaMemPoolAttr. Those before these are the policies for reuse.
enum PoolAttribute : int {
  kPoolReleaseThreshold = 4,
  kPoolReserved,
  kPoolMostReserved,
  kPoolUsed,
  kPoolMostUsed,
};

struct PoolsOfPlace {
  std::shared_ptr<Pool> first;
  std::shared_ptr<Pool> current;
};

struct AllPools {
  std::map<std::pair<Location, AllocationType>, PoolsOfPlace> by_place;
  std::vector<std::weak_ptr<Pool>> made;
};

void check_pool_place(Location location, AllocationType type) {
  require(type == AllocationType::kPinned || type == AllocationType::kManaged);
  if (type == AllocationType::kManaged && location.type == Location::Type::kNone) return;
  check_location(location, Error::kInvalidValue);
  require(location.type != Location::Type::kCurrentHostNode);
}

std::shared_ptr<Pool> make_pool(const abi::PoolProperties& properties) {
  check_pool_place(properties.location, properties.type);
  require((properties.handle_types & ~abi::kLinuxHandleTypes) == 0);
  auto pool = std::make_shared<Pool>(Pool{.properties = properties});
  pool->handle = add_handle(pool, nullptr);
  if (properties.location.is_device())
    pool->rights.grant({properties.location, abi::Access::kReadWrite}, properties.location);
  std::erase_if(lasting<AllPools>().made, std::mem_fn(&std::weak_ptr<Pool>::expired));
  lasting<AllPools>().made.push_back(pool);
  return pool;
}

PoolsOfPlace& pools_of_place(Location location, AllocationType type) {
  check_pool_place(location, type);
  PoolsOfPlace& pools = lasting<AllPools>().by_place[{location, type}];
  if (pools.first) return pools;
  pools.current = pools.first = make_pool({.type = type, .location = location});
  pools.first->is_default = true;
  return pools;
}

void create_pool(Handle* handle, const abi::PoolProperties* properties) {
  require(handle != nullptr);
  *handle = make_pool(*given(properties))->handle;
}

/// Its allocations last until they are freed.
void destroy_pool(Handle handle) {
  const auto pool = find_pool(handle);
  require(!pool->is_default);
  for (auto& [place, pools] : lasting<AllPools>().by_place) {
    if (pools.current == pool) pools.current = pools.first;
  }
  pool->release_threshold = 0;
  pool->trim(0);
  remove_handle(handle);
}

template <auto kWhich>
void get_pool_of_place(Handle* handle, const Location* location, AllocationType type) {
  *given(handle) = (pools_of_place(*given(location), type).*kWhich)->handle;
}

void set_pool_of_place(const Location* location, AllocationType type, Handle handle) {
  const auto pool = find_pool(handle);
  require(pool->properties.location == *given(location) && pool->properties.type == type);
  pools_of_place(*location, type).current = pool;
}

template <auto kWhich>
void get_pool_of_device(Handle* handle, int device) {
  require_device(device);
  const Location location{Location::Type::kDevice, device};
  get_pool_of_place<kWhich>(handle, &location, AllocationType::kPinned);
}

void set_pool_of_device(int device, Handle handle) {
  const Location location{Location::Type::kDevice, device};
  set_pool_of_place(&location, AllocationType::kPinned, handle);
}

Word& pool_figure(Pool& pool, int attribute) {
  switch (attribute) {
    case kPoolReleaseThreshold: return pool.release_threshold;
    case kPoolReserved: return pool.reserved;
    case kPoolMostReserved: return pool.most_reserved;
    case kPoolUsed: return pool.used;
    case kPoolMostUsed: return pool.most_used;
    default: fail(Error::kInvalidValue);
  }
}

bool is_reuse_policy(int attribute) {
  return attribute >= 1 && attribute < kPoolReleaseThreshold;
}

void get_pool_attribute(Handle handle, int attribute, void* value) {
  const auto pool = find_pool(handle);
  if (is_reuse_policy(attribute)) {
    *static_cast<int*>(given(value)) = pool->reuse_policies.at(attribute - 1);
  } else {
    *static_cast<Word*>(given(value)) = pool_figure(*pool, attribute);
  }
}

void set_pool_attribute(Handle handle, int attribute, const void* value) {
  const auto pool = find_pool(handle);
  if (is_reuse_policy(attribute)) {
    pool->reuse_policies.at(attribute - 1) = *static_cast<const int*>(given(value)) != 0 ? 1 : 0;
  } else if (attribute == kPoolReleaseThreshold) {
    pool->release_threshold = *static_cast<const Word*>(given(value));
  } else {
    require(attribute == kPoolMostReserved || attribute == kPoolMostUsed);
    require(*static_cast<const Word*>(given(value)) == 0);
    pool_figure(*pool, attribute) = pool_figure(*pool, attribute - 1);
  }
}

void trim_pool(Handle handle, Word kept) {
  find_pool(handle)->trim(kept);
}

void set_pool_access(Handle handle, const abi::Access* accesses, Word count) {
  const auto pool = find_pool(handle);
  require(accesses != nullptr);
  DeviceRights rights = pool->rights;
  for (const abi::Access& access : std::span(accesses, count)) {
    check_location(access.location, Error::kInvalidDevice);
    rights.grant(access, pool->properties.location);
    require(access.rights != abi::Access::kRead, Error::kNotSupported);
    require(access.location != pool->properties.location || access.rights != abi::Access::kNone,
            Error::kInvalidDevice);
  }
  pool->rights = rights;
  for (const auto& [id, address] : pool->blocks) {
    Block* block = block_at(address);
    if (block == nullptr || block->id != id) continue;
    block->readers = rights.readers;
    block->writers = rights.writers;
  }
}

void get_pool_access(abi::Access::Rights* rights, Handle handle, const Location* location) {
  const auto pool = find_pool(handle);
  check_location(*given(location), Error::kInvalidValue);
  if (location->is_device()) {
    *given(rights) = pool->rights.of(location->id);
  } else {
    *given(rights) =
        pool->properties.location.is_device() ? abi::Access::kNone : abi::Access::kReadWrite;
  }
}

}  // namespace

std::shared_ptr<Pool> current_pool(Location location, AllocationType type) {
  return pools_of_place(location, type).current;
}

std::shared_ptr<Pool> find_pool(Handle handle) {
  return find_handle<Pool>(handle, Error::kInvalidValue);
}

void trim_pools_of(int device) {
  for (const auto& made : lasting<AllPools>().made) {
    const auto pool = made.lock();
    if (pool && pool->properties.location == Location{Location::Type::kDevice, device})
      pool->trim(0);
  }
}

PTXGATE_CALLS(pools){
    call<"cudaMemPoolCreate", create_pool, Needs::kDriver>(),
    call<"cuMemPoolCreate", create_pool, Needs::kDriver>(),
    call<"cudaMemPoolDestroy", destroy_pool, Needs::kDriver>(),
    call<"cuMemPoolDestroy", destroy_pool, Needs::kDriver>(),
    call<"cudaDeviceGetDefaultMemPool", get_pool_of_device<&PoolsOfPlace::first>, Needs::kDriver>(),
    call<"cuDeviceGetDefaultMemPool", get_pool_of_device<&PoolsOfPlace::first>, Needs::kDriver>(),
    call<"cudaDeviceGetMemPool", get_pool_of_device<&PoolsOfPlace::current>, Needs::kDriver>(),
    call<"cuDeviceGetMemPool", get_pool_of_device<&PoolsOfPlace::current>, Needs::kDriver>(),
    call<"cudaDeviceSetMemPool", set_pool_of_device, Needs::kDriver>(),
    call<"cuDeviceSetMemPool", set_pool_of_device, Needs::kDriver>(),
    call<"cudaMemGetDefaultMemPool", get_pool_of_place<&PoolsOfPlace::first>, Needs::kDriver>(),
    call<"cuMemGetDefaultMemPool", get_pool_of_place<&PoolsOfPlace::first>, Needs::kDriver>(),
    call<"cudaMemGetMemPool", get_pool_of_place<&PoolsOfPlace::current>, Needs::kDriver>(),
    call<"cuMemGetMemPool", get_pool_of_place<&PoolsOfPlace::current>, Needs::kDriver>(),
    call<"cudaMemSetMemPool", set_pool_of_place, Needs::kDriver>(),
    call<"cuMemSetMemPool", set_pool_of_place, Needs::kDriver>(),
    call<"cudaMemPoolGetAttribute", get_pool_attribute, Needs::kDriver>(),
    call<"cuMemPoolGetAttribute", get_pool_attribute, Needs::kDriver>(),
    call<"cudaMemPoolSetAttribute", set_pool_attribute, Needs::kDriver>(),
    call<"cuMemPoolSetAttribute", set_pool_attribute, Needs::kDriver>(),
    call<"cudaMemPoolTrimTo", trim_pool, Needs::kDriver>(),
    call<"cuMemPoolTrimTo", trim_pool, Needs::kDriver>(),
    call<"cudaMemPoolSetAccess", set_pool_access, Needs::kDriver>(),
    call<"cuMemPoolSetAccess", set_pool_access, Needs::kDriver>(),
    call<"cudaMemPoolGetAccess", get_pool_access, Needs::kDriver>(),
    call<"cuMemPoolGetAccess", get_pool_access, Needs::kDriver>(),
};

}  // namespace ptxgate::runtime
