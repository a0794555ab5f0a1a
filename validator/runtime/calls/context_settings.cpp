// A context's limits and preferences.

#include <fmt/format.h>

#include "pose/properties.hpp"
#include "runtime/calls/contexts.hpp"
#include "runtime/core/blocks.hpp"

namespace ptxgate::runtime {
namespace {

constexpr int kPrintLimit = 1;
constexpr int kSyncDepthLimit = 3;
constexpr int kPendingLaunchLimit = 4;
constexpr int kFetchLimit = 5;
constexpr int kPersistingLimit = 6;

struct ContextPreferences {
  int cache = 0;
};

Word default_limit(int limit) {
  switch (limit) {
    case kStackLimit: return kDefaultStackBytes;
    case kPrintLimit: return 1310720;
    case kHeapLimit: return sim::DeviceSettings{}.heap_bytes;
    case kSyncDepthLimit: require(posed_gpu().capability < 90, Error::kUnsupportedLimit); return 2;
    case kPendingLaunchLimit: return 2048;
    case kFetchLimit: return 64;
    case kPersistingLimit: return 0;
    default: fail(Error::kInvalidValue);
  }
}

void get_context_limit(Word* value, int limit) {
  const auto& limits = current_context().limits;
  const auto found = limits.find(limit);
  *given(value) = found != limits.end() ? found->second : default_limit(limit);
}

/// What the driver makes of the value that was asked for.
Word granted_limit(int limit, Word value) {
  default_limit(limit);
  switch (limit) {
    case kStackLimit: require(value <= kLargestFrame); return sim::aligned_up(value, 16);
    case kFetchLimit: require(value <= 128); return value;
    case kPersistingLimit: {
      const Word most =
          pose::device_attribute(posed_gpu(), 0, pose::kPersistingL2Bytes).value_or(0);
      require(most != 0, Error::kUnsupportedLimit);
      if (value <= most) return value;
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
