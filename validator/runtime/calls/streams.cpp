#include "runtime/calls/stream_attributes.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/stream_state.hpp"
#include "runtime/core/transfers.hpp"

namespace ptxgate::runtime {
namespace {

constexpr unsigned kNonBlockingStream = 1;

void create_stream_with_priority(Handle* handle, unsigned flags, int priority) {
  require(handle != nullptr && flags <= kNonBlockingStream);
  const auto stream = make_stream();
  stream->is_blocking = flags != kNonBlockingStream;
  set_hint(stream->attributes, NodeAttribute::kPriority, {static_cast<std::uint32_t>(priority)});
  *handle = add_handle(stream, stream->context);
}

void create_stream_with_flags(Handle* handle, unsigned flags) {
  create_stream_with_priority(handle, flags, 0);
}

void create_stream(Handle* handle) {
  create_stream_with_flags(handle, 0);
}

void destroy_stream(Handle handle) {
  const auto stream = find_handle<Stream>(handle);
  if (const auto capture = stream->capture; capture && capture->streams.front() == stream) {
    close_capture(*capture);
  }
  remove_handle(handle);
}

void query_stream(Handle handle) {
  const auto stream = use_uncaptured_stream(handle);
  require_no_capture();
  require(poll(awaited_of(*stream)), Error::kNotReady);
}

void synchronise_stream(Handle handle) {
  use_uncaptured_stream(handle);
  require_no_capture();
  synchronise(handle);
}

void get_stream_flags(Handle stream, unsigned* flags) {
  *given(flags) = find_stream(stream)->is_blocking ? 0 : kNonBlockingStream;
}

void get_stream_priority(Handle stream, int* priority) {
  *given(priority) =
      static_cast<int>(hint_of(find_stream(stream)->attributes, NodeAttribute::kPriority).front());
}

void get_stream_id(Handle stream, std::uint64_t* id) {
  *given(id) = find_stream(stream)->id;
}

void get_stream_device(Handle stream, int* device) {
  *given(device) = context_of(stream).device;
}

void get_stream_context(Handle stream, Handle* context) {
  *given(context) = context_of(stream).handle;
}

void get_stream_contexts(Handle stream, Handle* context, Handle* green_context) {
  get_stream_context(stream, context);
  if (green_context != nullptr) *green_context = 0;
}

void get_priority_range(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = kGreatestPriority;
}

void require_stream_attribute(NodeAttribute attribute) {
  using enum NodeAttribute;
  require(attribute == kAccessWindow || attribute == kSynchronisation || attribute == kPriority ||
          attribute == kDomainMap || attribute == kDomain);
}

void get_stream_attribute(Handle stream, NodeAttribute attribute, AttributeValue* value) {
  require_stream_attribute(attribute);
  give_attribute(attribute, hint_of(find_stream(stream)->attributes, attribute), value);
}

void set_stream_attribute(Handle stream, NodeAttribute attribute, const AttributeValue* value) {
  require_stream_attribute(attribute);
  set_hint(find_stream(stream)->attributes, attribute, *given(value));
}

void copy_stream_attributes(Handle to, Handle from) {
  require(&context_of(to) == &context_of(from));
  find_stream(to)->attributes = find_stream(from)->attributes;
}

/// Every posed GPU lets the host and all streams use managed memory at any time, so which stream
/// it is attached to changes nothing.
void attach_to_stream(Handle handle, Address address, Word bytes, unsigned flags) {
  constexpr unsigned kGlobal = 1;
  constexpr unsigned kHost = 2;
  constexpr unsigned kSingle = 4;
  const auto stream = use_uncaptured_stream(handle);
  require(flags == kGlobal || flags == kHost || (flags == kSingle && !stream->is_legacy));
  const Block* block = block_at(address);
  require(block != nullptr && block->kind == Block::Kind::kManaged);
  require(address == block->extent.offset && (bytes == 0 || bytes == block->extent.size));
  submit(handle, Task{.run = [] {}});
}

void launch_host_function(Handle handle, void (*function)(void*), void* data) {
  require(function != nullptr);
  if (const auto stream = use_stream(handle); stream->capture) {
    capture_node(*stream, HostNode{function, data});
  } else {
    submit(handle, host_call({function, data}));
  }
}

void add_stream_callback(Handle stream, void (*callback)(Handle, Error, void*), void* data,
                         unsigned flags) {
  require(callback != nullptr && flags == 0);
  submit(stream, HostCall{[=] { callback(stream, sticky_error(), data); }});
}

template <class Value>
void write_stream_value(Handle stream, Address address, Value value, unsigned flags) {
  const Extent bytes{address, sizeof(Value)};
  require(flags == 0 && address % sizeof(Value) == 0 && is_in_blocks(bytes));
  if (use_stream(stream)->capture) not_modelled("a stream's memory operations in a graph");
  // The host would poll such a word, and we could not tell what it had waited for.
  if (block_at(address)->is_on_host()) {
    not_modelled("a stream that signals through the host's memory", "use an event");
  }
  const auto write = [=] {
    write_outputs(address, std::bit_cast<std::array<char, sizeof(Value)>>(value));
  };
  submit(stream, Task{.run = write, .writes = {bytes}});
}

}  // namespace

PTXGATE_CALLS(streams){
    call<"cudaStreamCreate", create_stream>(),
    call<"cudaStreamCreateWithFlags", create_stream_with_flags>(),
    call<"cuStreamCreate", create_stream_with_flags>(),
    call<"cudaStreamCreateWithPriority", create_stream_with_priority>(),
    call<"cuStreamCreateWithPriority", create_stream_with_priority>(),
    call<"cudaStreamDestroy", destroy_stream>(),
    call<"cuStreamDestroy_v2", destroy_stream>(),
    call<"cudaStreamQuery", query_stream>(),
    call<"cuStreamQuery", query_stream>(),
    call<"cudaStreamSynchronize", synchronise_stream>(),
    call<"cuStreamSynchronize", synchronise_stream>(),
    call<"cudaStreamGetFlags", get_stream_flags>(),
    call<"cuStreamGetFlags", get_stream_flags>(),
    call<"cudaStreamGetPriority", get_stream_priority>(),
    call<"cuStreamGetPriority", get_stream_priority>(),
    call<"cudaStreamGetId", get_stream_id>(),
    call<"cuStreamGetId", get_stream_id>(),
    call<"cudaStreamGetDevice", get_stream_device>(),
    call<"cuStreamGetDevice", get_stream_device>(),
    call<"cuStreamGetCtx", get_stream_context>(),
    call<"cuStreamGetCtx_v2", get_stream_contexts>(),
    call<"cudaDeviceGetStreamPriorityRange", get_priority_range>(),
    call<"cuCtxGetStreamPriorityRange", get_priority_range>(),
    call<"cudaStreamGetAttribute", get_stream_attribute>(),
    call<"cuStreamGetAttribute", get_stream_attribute>(),
    call<"cudaStreamSetAttribute", set_stream_attribute>(),
    call<"cuStreamSetAttribute", set_stream_attribute>(),
    call<"cudaStreamCopyAttributes", copy_stream_attributes>(),
    call<"cuStreamCopyAttributes", copy_stream_attributes>(),
    call<"cudaStreamAttachMemAsync", attach_to_stream>(),
    call<"cuStreamAttachMemAsync", attach_to_stream>(),
    call<"cudaLaunchHostFunc", launch_host_function>(),
    call<"cuLaunchHostFunc", launch_host_function>(),
    call<"cudaStreamAddCallback", add_stream_callback>(),
    call<"cuStreamAddCallback", add_stream_callback>(),
    call<"cuStreamWriteValue32_v2", write_stream_value<std::uint32_t>>(),
    call<"cuStreamWriteValue64_v2", write_stream_value<std::uint64_t>>(),
};

}  // namespace ptxgate::runtime
