#pragma once

#include "runtime/core/operation.hpp"

// Work runs as late as the rules allow: when the host waits for it. Two operations that nothing
// orders are checked for races with each other, and unfinished ones for races with the host.
namespace ptxgate::runtime {

/// A set of operations, with all that they follow. A stream's end and an event are each one.
class Marker {
 public:
  /// Operations are dealt into chains, each of them in order. This counts from each chain's start.
  std::uint64_t at(std::size_t chain) const { return chain < counts_.size() ? counts_[chain] : 0; }
  void raise(std::size_t chain, std::uint64_t count);
  void add(const Marker& other);
  bool holds(const Marker& other) const;

 private:
  std::vector<std::uint64_t> counts_;
};

/// Queues an operation of the current context behind `after`, and returns `after` with it added.
/// Findings name `site`.
Marker schedule(Operation operation, Marker after, Site site = call_site());

/// Runs these operations and no others.
void run_until(const Marker& marker);
/// The same, and then it fails with the sticky error, if there is one.
void finish(const Marker& marker);

/// All that has been queued in the process, or in one context.
Marker all_work();
Marker work_of(const Context& context);

bool is_finished(const Marker& marker);

/// For a query. The first one of unfinished work gets false, so that a program cannot rely on luck.
/// The next one finishes it.
bool poll(const Marker& marker);

/// The device's time in nanoseconds, for a Task to read. It comes from the work that has run, so it
/// is the same on every host, and says nothing about a GPU's speed.
std::uint64_t device_time();

}  // namespace ptxgate::runtime
