// What is known of an address.

#include <fmt/format.h>

#include <cstring>

#include "pose/properties.hpp"
#include "runtime/abi/copies.hpp"
#include "runtime/calls/allocation.hpp"
#include "runtime/calls/pools.hpp"
#include "runtime/calls/virtual_memory.hpp"

namespace ptxgate::runtime {
namespace {

/// CUpointer_attribute.
enum class PointerQuestion : int {
  kContext = 1,
  kMemoryType,
  kDevicePointer,
  kHostPointer,
  kPeerTokens,
  kIsSynchronous,
  kBufferId,
  kIsManaged,
  kDevice,
  kSuitsOldIpc,
  kRangeStart,
  kRangeSize,
  kIsMapped,
  kHandleTypes,
  kSuitsRdma,
  kRights,
  kPool,
  kMappingSize,
  kMappingStart,
  kBlockId,
  kSuitsDecompression,
};

/// The ids of blocks.
struct SynchronousBlocks : std::set<std::uint64_t> {};

/// Arrays, descriptors and a graph's absent allocations are not memory that a program can point to.
const Block* block_pointed_at(Address address) {
  const Block* block = block_at(address);
  if (block == nullptr || !block->is_present) return nullptr;
  const bool is_hidden =
      block->kind == Block::Kind::kArray || block->kind == Block::Kind::kDescriptor;
  return is_hidden ? nullptr : block;
}

bool lies_on_host(const Block& block) {
  return block.is_on_host() && block.kind != Block::Kind::kManaged;
}

std::size_t answer_bytes(PointerQuestion question) {
  using enum PointerQuestion;
  require(question >= kContext && question <= kSuitsDecompression);
  switch (question) {
    case kMemoryType:
    case kIsSynchronous:
    case kIsManaged:
    case kDevice:
    case kSuitsOldIpc:
    case kIsMapped:
    case kSuitsRdma:
    case kRights:
    case kSuitsDecompression: return 4;
    default: return 8;
  }
}

Word answer_about(const Block& block, Address address, PointerQuestion question) {
  using enum PointerQuestion;
  const bool is_mapping = block.kind == Block::Kind::kMapped;
  const auto pool = pool_of(block);
  const Extent range = is_mapping ? reserved_range_at(address) : block.extent;
  switch (question) {
    case kContext: return block.context != nullptr ? block.context->handle : 0;
    case kMemoryType:
      return static_cast<Word>(lies_on_host(block) ? abi::MemoryType::kHost
                                                   : abi::MemoryType::kDevice);
    case kDevicePointer: return address;
    case kHostPointer: return block.is_on_host() ? address : 0;
    case kIsSynchronous:
      return is_synchronous(block) || block.kind == Block::Kind::kManaged ? 1 : 0;
    case kBufferId:
    case kBlockId: return block.id;
    case kIsManaged: return block.kind == Block::Kind::kManaged ? 1 : 0;
    case kDevice: return block.device;
    case kSuitsDecompression:
    case kSuitsOldIpc: return block.kind == Block::Kind::kDevice ? 1 : 0;
    case kRangeStart: return range.offset;
    case kRangeSize: return range.size;
    case kMappingStart: return block.extent.offset;
    case kMappingSize: return block.extent.size;
    case kIsMapped: return 1;
    case kHandleTypes:
      if (is_mapping) return properties_of_mapping(block).handle_types;
      return pool ? pool->properties.handle_types : 0;
    case kRights:
      if (!is_mapping) return abi::Access::kReadWrite;
      return DeviceRights{block.readers, block.writers}.of(current_context().device);
    case kPool: return pool ? pool->handle : 0;
    case kSuitsRdma:
      if (is_mapping) return properties_of_mapping(block).is_for_rdma;
      if (block.kind != Block::Kind::kDevice) return 0;
      return pose::device_attribute(posed_gpu(), block.device, pose::kHasRdma).value_or(0);

    default: not_modelled(fmt::format("pointer attribute {}", static_cast<int>(question)));
  }
}

void get_pointer_attribute(void* into, PointerQuestion question, Address address) {
  const std::size_t bytes = answer_bytes(question);
  const Block* block = block_pointed_at(address);
  require(block != nullptr);
  const Word answer = answer_about(*block, address, question);
  require(answer != 0 || question != PointerQuestion::kHostPointer);
  std::memcpy(given(into), &answer, bytes);
}

constexpr int kNoDevice = -2;

/// Unlike the call for one attribute, it has answers for any address.
void get_pointer_attributes(unsigned count, const PointerQuestion* questions, void** into,
                            Address address) {
  require(count != 0 && questions != nullptr && into != nullptr);
  const Block* block = block_pointed_at(address);
  for (unsigned index = 0; index < count; ++index) {
    const PointerQuestion question = questions[index];
    const std::size_t bytes = answer_bytes(question);
    Word answer = 0;
    if (question == PointerQuestion::kDevice) answer = kNoDevice;
    if (question == PointerQuestion::kHostPointer) answer = address;
    if (question == PointerQuestion::kRangeStart) answer = reserved_range_at(address).offset;
    if (question == PointerQuestion::kRangeSize) answer = reserved_range_at(address).size;
    if (block != nullptr) answer = answer_about(*block, address, question);
    std::memcpy(given(into[index]), &answer, bytes);
  }
}

void describe_pointer(abi::PointerAttributes* attributes, Address address) {
  using Type = abi::PointerAttributes::Type;
  *given(attributes) = {Type::kUnregistered, kNoDevice, 0, address};
  const Block* block = block_pointed_at(address);
  if (block == nullptr) return;
  *attributes = {Type::kDevice, block->device, address, block->is_on_host() ? address : 0};
  if (block->is_on_host()) attributes->type = lies_on_host(*block) ? Type::kHost : Type::kManaged;
}

void set_pointer_attribute(const unsigned* value, PointerQuestion question, Address address) {
  const Block* block = block_pointed_at(address);
  require(block != nullptr && question == PointerQuestion::kIsSynchronous);
  if (*given(value) != 0) {
    lasting<SynchronousBlocks>().insert(block->id);
  } else {
    lasting<SynchronousBlocks>().erase(block->id);
  }
}

void get_address_range(Address* start, Word* size, Address address) {
  const Block* block = block_pointed_at(address);
  // The padding at an allocation's end belongs to it.
  if (block == nullptr) block = block_pointed_at(address / kAllocationStep * kAllocationStep);
  require(block != nullptr, Error::kNotFound);
  if (start != nullptr) *start = block->extent.offset;
  if (size != nullptr) *size = block->extent.size;
}

}  // namespace

bool is_synchronous(const Block& block) {
  return lasting<SynchronousBlocks>().contains(block.id);
}

PTXGATE_CALLS(pointers){
    call<"cudaPointerGetAttributes", describe_pointer, Needs::kDriver>(),
    call<"cuPointerGetAttribute", get_pointer_attribute, Needs::kDriver>(),
    call<"cuPointerGetAttributes", get_pointer_attributes, Needs::kDriver>(),
    call<"cuPointerSetAttribute", set_pointer_attribute, Needs::kDriver>(),
    call<"cuMemGetAddressRange_v2", get_address_range>(),
};

}  // namespace ptxgate::runtime
