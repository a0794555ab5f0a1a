#pragma once

#include <array>
#include <cstdint>

namespace ptxgate::runtime::abi {

/// cudaMemLocation and CUmemLocation.
struct Location {
  enum class Type : int { kNone, kDevice, kHost, kHostNode, kCurrentHostNode };

  Type type = Type::kNone;
  int id = 0;

  bool is_device() const { return type == Type::kDevice; }
  auto operator<=>(const Location&) const = default;
};

/// cudaMemAllocationType.
enum class AllocationType : int { kNone, kPinned, kManaged };

/// cudaMemAccessDesc and CUmemAccessDesc.
struct Access {
  enum Rights : int { kNone = 0, kRead = 1, kReadWrite = 3 };

  Location location;
  Rights rights;
};
static_assert(sizeof(Access) == 12);

/// cudaMemPoolProps and CUmemPoolProps.
struct PoolProperties {
  AllocationType type;
  unsigned handle_types;
  Location location;
  void* security;
  std::uint64_t most_bytes;
  std::uint16_t usage;
  std::array<char, 54> reserved;
};
static_assert(sizeof(PoolProperties) == 88);

/// CUmemAllocationProp.
struct PhysicalProperties {
  AllocationType type;
  unsigned handle_types;
  Location location;
  void* security;
  std::uint8_t compression;
  std::uint8_t is_for_rdma;
  std::uint16_t usage;
  std::array<char, 4> reserved;
};
static_assert(sizeof(PhysicalProperties) == 32);

/// The handles that Linux has: a file descriptor, and the fabric's.
constexpr unsigned kLinuxHandleTypes = 9;

/// cudaMemcpyAttributes and CUmemcpyAttributes.
struct BatchAttributes {
  enum class Order : int { kNone, kOfStream, kDuringCall, kAny };

  Order source_order;
  std::array<Location, 2> hints;
  unsigned flags;
};
static_assert(sizeof(BatchAttributes) == 24);

/// cudaPointerAttributes, without the reserved bytes that runtime 13 adds.
struct PointerAttributes {
  enum class Type : int { kUnregistered, kHost, kDevice, kManaged };

  Type type;
  int device;
  std::uint64_t on_device;
  std::uint64_t on_host;
};
static_assert(sizeof(PointerAttributes) == 24);

}  // namespace ptxgate::runtime::abi
