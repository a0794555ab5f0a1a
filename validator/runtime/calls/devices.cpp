// Choosing a device, and letting it use another's memory.

#include <fmt/format.h>

#include <span>

#include "pose/properties.hpp"
#include "runtime/calls/contexts.hpp"

namespace ptxgate::runtime {
namespace {

/// The runtime's device, without starting a context on it.
int chosen_device() {
  return context_stack().empty() ? 0 : context_stack().back()->device;
}

void count_devices(int* count) {
  *given(count) = static_cast<int>(settings().devices);
}

void get_numbered_device(int* device, int number) {
  require_device(number);
  *given(device) = number;
}

void get_chosen_device(int* device) {
  *given(device) = chosen_device();
}

void set_chosen_device(int device) {
  make_current(runtime_context(device));
}

/// All devices are alike, so the first is as near as any.
void get_nearest_device(int* device, const void* wanted) {
  require(wanted != nullptr);
  *given(device) = 0;
}

void set_valid_devices(const int* devices, int count) {
  require(count == 0 || (devices != nullptr && count > 0));
  require(static_cast<unsigned>(count) <= settings().devices);
  for (const int device : std::span(devices, count)) require_device(device);
  if (count > 0 && context_stack().empty()) make_current(primary_context(devices[0]));
}

void set_flags_of_device(int device, unsigned flags) {
  constexpr unsigned kCoreDumpFlags = 0x60;
  check_context_flags(flags);
  primary_context(device).flags = flags & ~(kMapsHostFlag | kCoreDumpFlags);
}

void set_device_flags(unsigned flags) {
  set_flags_of_device(chosen_device(), flags);
  current_context();
}

void get_device_flags(unsigned* flags) {
  *given(flags) = flags_of(context_stack().empty() ? primary_context(0) : *context_stack().back());
}

void start_device(int device, unsigned device_flags, unsigned has_flags) {
  if ((has_flags & 1U) != 0) set_flags_of_device(device, device_flags);
  runtime_context(device);
}

void reset_device() {
  if (context_stack().empty() || context_stack().back()->is_primary)
    reset_primary_context(chosen_device());
}

void ask_for_peer_access(int* can, int device, int peer) {
  require(can != nullptr);
  require_device(device);
  require_device(peer);
  *can = device != peer && pose::has_peer_access(posed_gpu()) ? 1 : 0;
}

/// Peers are taken to be joined by PCIe, which gives no native atomics.
void get_peer_attribute(int* value, int attribute, int device, int peer) {
  constexpr int kAccess = 2;
  constexpr int kArrayAccess = 4;
  require(attribute >= 1 && attribute <= 5);
  ask_for_peer_access(value, device, peer);
  require(device != peer, Error::kInvalidDevice);
  if (attribute != kAccess && attribute != kArrayAccess) *value = 0;
}

void enable_peer(const Context& peer, unsigned flags) {
  Context& context = current_context();
  require(flags == 0);
  require(peer.device != context.device, Error::kPeerAccessUnsupported);
  if (!pose::has_peer_access(posed_gpu())) {
    fail(Error::kPeerAccessUnsupported,
         fmt::format("one {} cannot use the memory of another", posed_gpu().name));
  }
  require(context.peers.insert(&peer).second, Error::kPeerAccessAlreadyEnabled);
}

/// Work that was queued before may still use the peer's memory.
void disable_peer(const Context& peer) {
  Context& context = current_context();
  require(context.peers.contains(&peer), Error::kPeerAccessNotEnabled);
  synchronise_context(context);
  context.peers.erase(&peer);
}

void enable_peer_device(int device, unsigned flags) {
  enable_peer(runtime_context(device), flags);
}

void disable_peer_device(int device) {
  disable_peer(primary_context(device));
}

void enable_peer_context(Handle context, unsigned flags) {
  enable_peer(find_context(context), flags);
}

void disable_peer_context(Handle context) {
  disable_peer(find_context(context));
}

}  // namespace

PTXGATE_CALLS(devices){
    call<"cudaGetDeviceCount", count_devices, Needs::kDriver>(),
    call<"cuDeviceGetCount", count_devices, Needs::kDriver>(),
    call<"cuDeviceGet", get_numbered_device, Needs::kDriver>(),
    call<"cudaGetDevice", get_chosen_device, Needs::kDriver>(),
    call<"cudaSetDevice", set_chosen_device, Needs::kDriver>(),
    call<"cudaChooseDevice", get_nearest_device, Needs::kDriver>(),
    call<"cudaSetValidDevices", set_valid_devices, Needs::kDriver>(),
    call<"cudaSetDeviceFlags", set_device_flags, Needs::kDriver>(),
    call<"cudaGetDeviceFlags", get_device_flags, Needs::kDriver>(),
    call<"cudaInitDevice", start_device, Needs::kDriver>(),
    call<"cudaDeviceReset", reset_device, Needs::kDriver>(),
    call<"cudaThreadExit", reset_device, Needs::kDriver>(12),
    call<"cudaDeviceCanAccessPeer", ask_for_peer_access, Needs::kDriver>(),
    call<"cuDeviceCanAccessPeer", ask_for_peer_access, Needs::kDriver>(),
    call<"cudaDeviceGetP2PAttribute", get_peer_attribute, Needs::kDriver>(),
    call<"cuDeviceGetP2PAttribute", get_peer_attribute, Needs::kDriver>(),
    call<"cudaDeviceEnablePeerAccess", enable_peer_device>(),
    call<"cudaDeviceDisablePeerAccess", disable_peer_device>(),
    call<"cuCtxEnablePeerAccess", enable_peer_context>(),
    call<"cuCtxDisablePeerAccess", disable_peer_context>(),
};

}  // namespace ptxgate::runtime
