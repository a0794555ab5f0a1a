// A context's limits and preferences.

#include <fmt/format.h>

#include "pose/properties.hpp"
#include "runtime/calls/allocation.hpp"
#include "runtime/calls/contexts.hpp"

namespace ptxgate::runtime {
namespace {

constexpr int kPrintLimit = 1;
constexpr int kSyncDepthLimit = 3;
constexpr int kPendingLaunchLimit = 4;
constexpr int kFetchLimit = 5;
constexpr int kPersistingLimit = 6;
// These are for contexts that are shared with graphics.
constexpr int kSharedLimit = 7;
constexpr int kGraphicsLimit = 8;
constexpr int kFallbackLimit = 9;

struct ContextPreferences {
  int cache = 0;
};

Word posed_figure(pose::DeviceAttribute attribute) {
  return pose::device_attribute(posed_gpu(), 0, attribute).value_or(0);
}

/// L2 is set aside a sixteenth at a time.
Word persisting_step() {
  return posed_figure(pose::kPersistingL2Bytes) == 0 ? 0 : posed_figure(pose::kL2Bytes) / 16;
}

Word default_limit(int limit) {
  switch (limit) {
    case kStackLimit: return kDefaultStackBytes;
    case kPrintLimit: return posed_figure(pose::kMultiprocessors) * 65536;
    case kHeapLimit: return sim::DeviceSettings{}.heap_bytes;
    case kSyncDepthLimit: require(posed_gpu().capability < 90, Error::kUnsupportedLimit); return 2;
    case kPendingLaunchLimit: return 2048;
    case kFetchLimit: return 64;
    case kPersistingLimit: return 3 * persisting_step();
    case kSharedLimit: return posed_figure(pose::kSharedPerBlockOptIn);
    case kGraphicsLimit: return 0;
    case kFallbackLimit: fail(Error::kUnsupportedLimit);
    default: fail(Error::kInvalidValue);
  }
}

void get_context_limit(Word* value, int limit) {
  const auto& limits = current_context().limits;
  const auto found = limits.find(limit);
  *given(value) = found != limits.end() ? found->second : default_limit(limit);
}

/// Each thread that can be resident gets its stack at once.
Word granted_stack(Word bytes) {
  require(bytes <= kLargestFrame);
  const Word threads =
      posed_figure(pose::kMultiprocessors) * posed_figure(pose::kThreadsPerMultiprocessor);
  if (bytes > kDefaultStackBytes && bytes * threads > memory_left(current_context().device)) {
    fail(Error::kOutOfMemory,
         fmt::format("on {} stacks of {} bytes for {} threads do not fit in the free memory",
                     posed_gpu().name, bytes, threads));
  }
  return sim::aligned_up(bytes, 16);
}

/// What the driver makes of the value that was asked for.
Word granted_limit(int limit, Word value) {
  default_limit(limit);
  switch (limit) {
    case kStackLimit: return granted_stack(value);
    case kPrintLimit: return rounded_size(std::max(value, Word{512} << 10U), 256);
    case kHeapLimit: return rounded_size(std::max(value, Word{4} << 20U), 65536);
    case kPendingLaunchLimit: return std::max(value, Word{32});
    case kSharedLimit:
    case kGraphicsLimit: fail(Error::kNotPermitted);
    case kFetchLimit: require(value <= 128); return value;
    case kPersistingLimit: {
      const Word most = posed_figure(pose::kPersistingL2Bytes);
      require(most != 0, Error::kUnsupportedLimit);
      if (value <= most) return sim::aligned_up(value, persisting_step());
      fail(Error::kInvalidValue,
           fmt::format("on {} at most {} bytes of L2 can persist", posed_gpu().name, most));
    }
    default: return value;
  }
}

void set_context_limit(int limit, Word value) {
  const Word granted = granted_limit(limit, value);
  // Launches that were queued before keep the old stack and heap.
  if (limit == kStackLimit || limit == kHeapLimit) synchronise_context(current_context());
  current_context().limits[limit] = granted;
}

void get_cache_preference(int* preference) {
  *given(preference) = current_context().own<ContextPreferences>().cache;
}

void set_cache_preference(int preference) {
  require(preference >= 0 && preference <= 3);
  current_context().own<ContextPreferences>().cache = preference;
}

// Since Maxwell a bank of shared memory has four bytes, whatever a program asks for.

void get_bank_size(int* size) {
  *given(size) = 1;
}

void set_bank_size(int size) {
  require(size >= 0 && size <= 2);
}

/// For calls whose only effect is on a cache or on an attached profiler. A run has neither.
void affect_only_speed() {}

}  // namespace

PTXGATE_CALLS(context_settings){
    call<"cudaDeviceGetLimit", get_context_limit>(),
    call<"cuCtxGetLimit", get_context_limit>(),
    call<"cudaDeviceSetLimit", set_context_limit>(),
    call<"cuCtxSetLimit", set_context_limit>(),
    call<"cudaDeviceGetCacheConfig", get_cache_preference>(),
    call<"cuCtxGetCacheConfig", get_cache_preference>(),
    call<"cudaDeviceSetCacheConfig", set_cache_preference>(),
    call<"cuCtxSetCacheConfig", set_cache_preference>(),
    call<"cudaDeviceGetSharedMemConfig", get_bank_size>(),
    call<"cuCtxGetSharedMemConfig", get_bank_size>(),
    call<"cudaDeviceSetSharedMemConfig", set_bank_size>(),
    call<"cuCtxSetSharedMemConfig", set_bank_size>(),
    call<"cudaThreadGetLimit", get_context_limit>(12),
    call<"cudaThreadSetLimit", set_context_limit>(12),
    call<"cudaThreadGetCacheConfig", get_cache_preference>(12),
    call<"cudaThreadSetCacheConfig", set_cache_preference>(12),
    call<"cudaCtxResetPersistingL2Cache", affect_only_speed>(),
    call<"cuCtxResetPersistingL2Cache", affect_only_speed>(),
    call<"cudaProfilerStart", affect_only_speed>(),
    call<"cudaProfilerStop", affect_only_speed>(),
    call<"cuProfilerStart", affect_only_speed>(),
    call<"cuProfilerStop", affect_only_speed>(),
};

}  // namespace ptxgate::runtime
