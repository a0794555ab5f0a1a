// Copies and fills of linear memory and of variables.

#include <span>

#include "runtime/calls/allocation.hpp"
#include "runtime/calls/contexts.hpp"
#include "runtime/calls/copy_parameters.hpp"
#include "runtime/core/modules.hpp"
#include "runtime/core/stream_state.hpp"
#include "runtime/core/transfers.hpp"

namespace ptxgate::runtime {
namespace {

using abi::CopyKind;

/// The context whose device holds the address; null for the host's memory.
Context* holder_of(Address address) {
  const Block* block = block_at(address);
  if (block == nullptr || block->is_on_host()) return nullptr;
  return block->context != nullptr ? block->context : &primary_context(block->device);
}

void wait_if_asked(Address address) {
  const Block* block = block_at(address);
  if ((current_context().flags & kSynchronousMemoryFlag) != 0 ||
      (block != nullptr && is_synchronous(*block)))
    synchronise(0);
}

/// In the legacy stream, a copy between two devices follows all the work of both, and all their
/// later work follows it.
void enqueue_transfer(const Copy& copy, Handle stream, bool is_async) {
  if (is_empty(copy)) return static_cast<void>(find_stream(stream));
  Context* const to = holder_of(copy.to.start);
  Context* const from = holder_of(copy.from.start);
  if (to == nullptr || from == nullptr || to->device == from->device ||
      !find_stream(stream)->is_legacy) {
    submit_copy(stream, copy, is_async);
  } else {
    const auto legacy = use_stream(stream);
    for (const Context* side : {to, from}) extend(*legacy, work_of(*side));
    submit_copy(stream, copy, is_async);
    for (Context* side : {to, from}) extend(*side, end_of(*legacy));
  }
  if (is_async) return;
  wait_if_asked(copy.to.start);
  wait_if_asked(copy.from.start);
}

void enqueue_transfer(const Fill& fill, Handle stream, bool is_async) {
  if (is_empty(fill)) return static_cast<void>(find_stream(stream));
  submit_fill(stream, fill, is_async);
  if (!is_async) wait_if_asked(fill.to.start);
}

/// The two calls for a function that makes a Copy or a Fill from their parameters.
template <auto kMake, class = decltype(kMake)>
struct TransferCalls;

template <auto kMake, class Made, class... Parameters>
struct TransferCalls<kMake, Made (*)(Parameters...)> {
  static void plain(Parameters... parameters) { enqueue_transfer(kMake(parameters...), 0, false); }
  static void in_stream(Parameters... parameters, Handle stream) {
    enqueue_transfer(kMake(parameters...), stream, true);
  }
};

template <auto kMake>
constexpr auto kPlainTransfer = TransferCalls<kMake>::plain;
template <auto kMake>
constexpr auto kAsyncTransfer = TransferCalls<kMake>::in_stream;

template <CopyKind kKind>
Copy directed_copy(Address to, Address from, Word bytes) {
  return linear_copy(to, from, bytes, kKind);
}

Copy copy_between_devices(Address to, int to_device, Address from, int from_device, Word bytes) {
  if (bytes == 0) return {};
  runtime_context(to_device);
  runtime_context(from_device);
  return linear_copy(to, from, bytes, CopyKind::kDeviceToDevice);
}

Copy copy_between_contexts(Address to, Handle to_context, Address from, Handle from_context,
                           Word bytes) {
  for (const Handle context : {to_context, from_context}) {
    if (context != 0) find_context(context);
  }
  return linear_copy(to, from, bytes, CopyKind::kDeviceToDevice);
}

Copy copy_of_rows(Address to, Word to_pitch, Address from, Word from_pitch, Word width, Word rows,
                  CopyKind kind) {
  if (width == 0 || rows == 0) return {};
  require(rows == 1 || (width <= to_pitch && width <= from_pitch), Error::kInvalidPitch);
  require((to_pitch == 0 || width <= to_pitch) && (from_pitch == 0 || width <= from_pitch));
  check_direction(kind, to, from);
  return {{to, to_pitch}, {from, from_pitch}, width, rows};
}

template <class Parameters>
Copy described_copy(const Parameters* parameters) {
  return copy_of(*given(parameters));
}

Copy described_peer_copy(const abi::PeerCopy3D* parameters) {
  const auto& [from, from_device, to, to_device, size] = *given(parameters);
  runtime_context(to_device);
  runtime_context(from_device);
  return copy_of(abi::Copy3D{from, to, size, CopyKind::kDeviceToDevice});
}

template <class Element, class Given = Element>
Fill fill_of_rows(Address to, Word pitch, Given value, Word width, Word rows) {
  return fill_of({to, pitch, static_cast<Element>(value), sizeof(Element), width, rows});
}

template <class Element, class Given = Element>
Fill linear_fill(Address to, Given value, Word count) {
  return fill_of_rows<Element, Given>(to, 0, value, count, 1);
}

Fill fill_of_layers(abi::PitchedPointer to, int value, abi::Triple size) {
  if (size.z == 0) return {};
  Fill fill = fill_of_rows<std::uint8_t>(to.start, to.pitch, value, size.x, size.y);
  if (is_empty(fill)) return fill;
  require(size.z == 1 || size.x <= to.pitch);
  require((size.z == 1 && size.y == 1) || size.y <= to.height);
  fill.layers = size.z;
  fill.to.layer_pitch = to.pitch * to.height;
  return fill;
}

void copy_batch(const Address* to, const Address* from, const Word* sizes, Word count,
                const abi::BatchAttributes* attributes, const Word* firsts, Word attribute_count,
                Handle stream) {
  using Order = abi::BatchAttributes::Order;
  require(to != nullptr && from != nullptr && sizes != nullptr && attributes != nullptr &&
          firsts != nullptr && attribute_count != 0 && attribute_count <= count);
  require(!use_uncaptured_stream(stream)->is_legacy);
  const std::span starts(firsts, attribute_count);
  require(starts.front() == 0 && starts.back() < count && std::ranges::is_sorted(starts));
  for (const auto& attribute : std::span(attributes, attribute_count))
    require(attribute.source_order >= Order::kOfStream && attribute.source_order <= Order::kAny);
  for (Word index = 0; index < count; ++index)
    check_copy(linear_copy(to[index], from[index], sizes[index]));
  for (Word index = 0; index < count; ++index) {
    const Copy copy = linear_copy(to[index], from[index], sizes[index]);
    const auto& attribute =
        attributes[std::ranges::upper_bound(starts, index) - starts.begin() - 1];
    if (attribute.source_order != Order::kDuringCall) {
      submit(stream, copy);
      continue;
    }
    submit_copy(stream, copy, true);
    if (block_at(from[index]) != nullptr) synchronise(stream);
  }
}

/// Toolkit 12's form also says which copy was wrong, or gives SIZE_MAX.
void copy_batch_with_culprit(const Address* to, const Address* from, const Word* sizes, Word count,
                             const abi::BatchAttributes* attributes, const Word* firsts,
                             Word attribute_count, Word* culprit, Handle stream) {
  if (culprit != nullptr) *culprit = SIZE_MAX;
  copy_batch(to, from, sizes, count, attributes, firsts, attribute_count, stream);
}

void get_symbol_address(Address* address, const void* symbol) {
  *given(address) = find_symbol(symbol).offset;
}

void get_symbol_size(Word* size, const void* symbol) {
  *given(size) = find_symbol(symbol).size;
}

}  // namespace

#define PTXGATE_TRANSFER(plain, in_stream, ...) \
  call<plain, kPlainTransfer<__VA_ARGS__>>(), call<in_stream, kAsyncTransfer<__VA_ARGS__>>()

PTXGATE_CALLS(copies){
    PTXGATE_TRANSFER("cudaMemcpy", "cudaMemcpyAsync", linear_copy),
    PTXGATE_TRANSFER("cudaMemcpyPeer", "cudaMemcpyPeerAsync", copy_between_devices),
    PTXGATE_TRANSFER("cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync", copy_to_symbol),
    PTXGATE_TRANSFER("cudaMemcpyFromSymbol", "cudaMemcpyFromSymbolAsync", copy_from_symbol),
    PTXGATE_TRANSFER("cudaMemcpy2D", "cudaMemcpy2DAsync", copy_of_rows),
    PTXGATE_TRANSFER("cudaMemcpy3D", "cudaMemcpy3DAsync", described_copy<abi::Copy3D>),
    PTXGATE_TRANSFER("cudaMemcpy3DPeer", "cudaMemcpy3DPeerAsync", described_peer_copy),
    PTXGATE_TRANSFER("cuMemcpy", "cuMemcpyAsync", directed_copy<CopyKind::kDefault>),
    PTXGATE_TRANSFER("cuMemcpyHtoD_v2", "cuMemcpyHtoDAsync_v2",
                     directed_copy<CopyKind::kHostToDevice>),
    PTXGATE_TRANSFER("cuMemcpyDtoH_v2", "cuMemcpyDtoHAsync_v2",
                     directed_copy<CopyKind::kDeviceToHost>),
    PTXGATE_TRANSFER("cuMemcpyDtoD_v2", "cuMemcpyDtoDAsync_v2",
                     directed_copy<CopyKind::kDeviceToDevice>),
    PTXGATE_TRANSFER("cuMemcpyPeer", "cuMemcpyPeerAsync", copy_between_contexts),
    PTXGATE_TRANSFER("cuMemcpy2D_v2", "cuMemcpy2DAsync_v2", described_copy<abi::DriverCopy2D>),
    PTXGATE_TRANSFER("cuMemcpy3D_v2", "cuMemcpy3DAsync_v2", described_copy<abi::DriverCopy3D>),
    PTXGATE_TRANSFER("cuMemcpy3DPeer", "cuMemcpy3DPeerAsync", described_copy<abi::DriverCopy3D>),
    call<"cuMemcpy2DUnaligned_v2", kPlainTransfer<described_copy<abi::DriverCopy2D>>>(),
    call<"cudaMemcpyBatchAsync", copy_batch_with_culprit>(12),
    call<"cudaMemcpyBatchAsync", copy_batch>(13),
    call<"cuMemcpyBatchAsync", copy_batch_with_culprit>(),
    call<"cuMemcpyBatchAsync_v2", copy_batch>(),
    PTXGATE_TRANSFER("cudaMemset", "cudaMemsetAsync", linear_fill<std::uint8_t, int>),
    PTXGATE_TRANSFER("cudaMemset2D", "cudaMemset2DAsync", fill_of_rows<std::uint8_t, int>),
    PTXGATE_TRANSFER("cudaMemset3D", "cudaMemset3DAsync", fill_of_layers),
    PTXGATE_TRANSFER("cuMemsetD8_v2", "cuMemsetD8Async", linear_fill<std::uint8_t>),
    PTXGATE_TRANSFER("cuMemsetD16_v2", "cuMemsetD16Async", linear_fill<std::uint16_t>),
    PTXGATE_TRANSFER("cuMemsetD32_v2", "cuMemsetD32Async", linear_fill<std::uint32_t>),
    PTXGATE_TRANSFER("cuMemsetD2D8_v2", "cuMemsetD2D8Async", fill_of_rows<std::uint8_t>),
    PTXGATE_TRANSFER("cuMemsetD2D16_v2", "cuMemsetD2D16Async", fill_of_rows<std::uint16_t>),
    PTXGATE_TRANSFER("cuMemsetD2D32_v2", "cuMemsetD2D32Async", fill_of_rows<std::uint32_t>),
    call<"cudaGetSymbolAddress", get_symbol_address>(),
    call<"cudaGetSymbolSize", get_symbol_size>(),
};

#undef PTXGATE_TRANSFER

}  // namespace ptxgate::runtime
