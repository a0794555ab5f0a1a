#pragma once

#include <memory>
#include <mutex>

#include "pose/pose.hpp"
#include "pose/record.hpp"
#include "sim/device.hpp"

// What a process has one of.
namespace ptxgate::runtime {

using sim::Extent, sim::Word;
using Address = Word;

inline char* host_bytes(Address address) {
  return std::bit_cast<char*>(address);
}

/// The one object of a type. It is never destroyed, since a program's destructors still call us.
template <class State>
State& lasting() {
  static auto* const kState = new State();
  return *kState;
}

/// This thread's object of a type. It is never destroyed either.
template <class State>
State& of_this_thread() {
  thread_local auto* const kState = new State();
  return *kState;
}

const pose::RunSettings& settings();
const pose::Pose& posed_gpu();

/// It holds the memory and runs the kernels of all devices, which share one address space.
sim::Device& interpreter();

/// How many launches are queued, in a place where ptxgate finds it after `_exit` or `exec`.
std::uint64_t& queued_launches();

/// Adds to the run's record. An entry with the kind, message and kernel of an earlier one is left
/// out.
void report(pose::Entry entry);

/// The program's stack, as return addresses.
struct Site {
  const char* action = "";
  std::vector<void*> returns;

  pose::HostSite resolved() const;
};

/// The file that holds an address of the program's.
std::string file_at(const void* address);

/// The stack now. The action is the name of the current call.
Site call_site();
Site site_of(const char* action);

/// Every call holds it.
std::recursive_mutex& the_lock();

}  // namespace ptxgate::runtime
