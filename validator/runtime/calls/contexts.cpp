// The driver's contexts.

#include "runtime/calls/contexts.hpp"

#include "runtime/core/streams.hpp"

namespace ptxgate::runtime {
namespace {

/// CUctxCreateParams.
struct ContextParameters {
  const void* affinities;
  int affinity_count;
  const void* graphics;
};

void initialise_driver(unsigned flags) {
  require(flags == 0);
  initialise();
}

/// A null handle means the current context.
Context& given_context(Handle handle) {
  return handle == 0 ? current_context() : find_context(handle);
}

void make_context(Handle* handle, unsigned flags, int device) {
  require(handle != nullptr);
  check_context_flags(flags);
  context_stack().push_back(&create_context(device, flags));
  *handle = context_stack().back()->handle;
}

void make_context_with_affinities(Handle* handle, const void* /*affinities*/, int count,
                                  unsigned flags, int device) {
  if (count != 0) not_modelled("a context that is limited to some SMs");
  make_context(handle, flags, device);
}

void make_context_with_parameters(Handle* handle, const ContextParameters* wanted, unsigned flags,
                                  int device) {
  const ContextParameters parameters = wanted != nullptr ? *wanted : ContextParameters{};
  if (parameters.graphics != nullptr) not_modelled("a context that is shared with graphics");
  make_context_with_affinities(handle, parameters.affinities, parameters.affinity_count, flags,
                               device);
}

void destroy_context(Handle handle) {
  require(handle != 0);
  Context& context = find_context(handle);
  require(!context.is_primary, Error::kInvalidContext);
  reset_context(context);
  if (!context_stack().empty() && context_stack().back() == &context) context_stack().pop_back();
}

void push_context(Handle handle) {
  require(handle != 0);
  context_stack().push_back(&find_context(handle));
}

void pop_context(Handle* handle) {
  require(!context_stack().empty(), Error::kInvalidContext);
  if (handle != nullptr) *handle = context_stack().back()->handle;
  context_stack().pop_back();
}

void set_current_context(Handle handle) {
  if (handle != 0) return make_current(find_context(handle));
  if (!context_stack().empty()) context_stack().pop_back();
}

void get_current_context(Handle* handle) {
  *given(handle) = context_stack().empty() ? 0 : context_stack().back()->handle;
}

void get_device_of_context(int* device, Handle context) {
  *given(device) = given_context(context).device;
}

void get_device_of_current_context(int* device) {
  get_device_of_context(device, 0);
}

void get_context_flags(unsigned* flags) {
  *given(flags) = flags_of(current_context());
}

void set_context_flags(unsigned flags) {
  check_context_flags(flags);
  current_context().flags = flags;
}

void get_context_id(Handle context, std::uint64_t* id) {
  *given(id) = sim::low_half(given_context(context).handle);
}

void get_context_version(Handle context, unsigned* version) {
  given_context(context);
  *given(version) = 3020;  // The release in which contexts last changed.
}

void synchronise_given_context(Handle context) {
  synchronise_context(given_context(context));
}

void synchronise_current_context() {
  synchronise_context(current_context());
}

void retain_primary_context(Handle* handle, int device) {
  Context& context = primary_context(device);
  *given(handle) = context.handle;
  ++context.retained;
  context.is_active = true;
}

void release_primary_context(int device) {
  Context& context = primary_context(device);
  require(context.retained > 0 || context.is_held_by_runtime, Error::kInvalidContext);
  if (context.retained > 0) {
    --context.retained;
  } else {
    context.is_held_by_runtime = false;
  }
  if (context.retained == 0 && !context.is_held_by_runtime) reset_primary_context(device);
}

void set_primary_flags(int device, unsigned flags) {
  Context& context = primary_context(device);
  check_context_flags(flags);
  require((flags & kMapsHostFlag) == 0);
  context.flags = flags;
}

void get_primary_state(int device, unsigned* flags, int* is_active) {
  const Context& context = primary_context(device);
  *given(flags) = context.flags;
  *given(is_active) = context.is_active ? 1 : 0;
}

}  // namespace

void check_context_flags(unsigned flags) {
  require(flags <= 0xFF && sim::lane_count(flags & kScheduleFlags) <= 1);
}

void make_current(Context& context) {
  if (!context_stack().empty()) context_stack().pop_back();
  context_stack().push_back(&context);
}

Context& runtime_context(int device) {
  const InContext inside(primary_context(device));
  return current_context();
}

void synchronise_context(const Context& context) {
  require_no_capture_in(context);
  finish(work_of(context));
}

void reset_primary_context(int device) {
  Context& context = primary_context(device);
  reset_context(context);
  context.flags = 0;
}

PTXGATE_CALLS(contexts){
    call<"cuInit", initialise_driver, Needs::kNothing>(),
    call<"cuCtxCreate_v2", make_context, Needs::kDriver>(),
    call<"cuCtxCreate_v3", make_context_with_affinities, Needs::kDriver>(),
    call<"cuCtxCreate_v4", make_context_with_parameters, Needs::kDriver>(),
    call<"cuCtxDestroy_v2", destroy_context, Needs::kDriver>(),
    call<"cuCtxPushCurrent_v2", push_context, Needs::kDriver>(),
    call<"cuCtxPopCurrent_v2", pop_context, Needs::kDriver>(),
    call<"cuCtxSetCurrent", set_current_context, Needs::kDriver>(),
    call<"cuCtxGetCurrent", get_current_context, Needs::kDriver>(),
    call<"cuCtxGetDevice", get_device_of_current_context, Needs::kDriver>(),
    call<"cuCtxGetDevice_v2", get_device_of_context, Needs::kDriver>(),
    call<"cuCtxGetFlags", get_context_flags>(),
    call<"cuCtxSetFlags", set_context_flags>(),
    call<"cuCtxGetId", get_context_id, Needs::kDriver>(),
    call<"cuCtxGetApiVersion", get_context_version, Needs::kDriver>(),
    call<"cuCtxSynchronize", synchronise_current_context>(),
    call<"cuCtxSynchronize_v2", synchronise_given_context, Needs::kDriver>(),
    call<"cudaDeviceSynchronize", synchronise_current_context>(),
    call<"cudaThreadSynchronize", synchronise_current_context>(12),
    call<"cuDevicePrimaryCtxRetain", retain_primary_context, Needs::kDriver>(),
    call<"cuDevicePrimaryCtxRelease_v2", release_primary_context, Needs::kDriver>(),
    call<"cuDevicePrimaryCtxReset_v2", reset_primary_context, Needs::kDriver>(),
    call<"cuDevicePrimaryCtxSetFlags_v2", set_primary_flags, Needs::kDriver>(),
    call<"cuDevicePrimaryCtxGetState", get_primary_state, Needs::kDriver>(),
};

}  // namespace ptxgate::runtime
