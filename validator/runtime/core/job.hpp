#pragma once

#include "runtime/core/host_watch.hpp"
#include "runtime/core/work.hpp"

namespace ptxgate::runtime {

/// An operation that has been queued.
struct Job {
  Operation operation;
  Site site;
  Context* context = nullptr;
  std::uint64_t number = 0;  ///< Counts the process's jobs from 1.
  std::size_t chain = 0;
  Marker past;  ///< Itself, and all that it follows.
  /// The kernels that may still run when this one starts.
  std::vector<std::shared_ptr<Job>> overlapped;
  bool is_overlapped = false;
  bool has_started = false;
  /// The bytes of the host's that it may use, and whether it may write them.
  std::vector<std::pair<Extent, bool>> host_bytes;
  std::string written_block;  ///< The name of the first that a Task writes, which it may free.
  sim::Footprint footprint;   ///< Once it has run, if anything may race with it.

  bool is_in(const Marker& marker) const { return marker.at(chain) >= past.at(chain); }
  bool is_ordered_with(const Job& other) const { return is_in(other.past) || other.is_in(past); }
  /// The symbol of its kernel, if it is a launch.
  std::string kernel() const;
};

/// What may happen while a job runs.
struct Company {
  bool is_traced = false;      ///< Its footprint is needed.
  bool has_unordered = false;  ///< Other work that has yet to run may be running on a GPU.
};

/// Fills `host_bytes`.
void find_host_bytes(Job& job);

/// Runs anything but a HostCall, and reports what the checkers find. Returns the nanoseconds that
/// the device's clock counts for it.
std::uint64_t run_job(Job& job, Company company);

/// These report the races of a job that has just run, with one that ran before and with the host.
void check_races(const Job& job, const Job& earlier);
void check_races(const Job& job, std::span<const HostTouch> touches);

/// For a running Task that uses memory as a kernel does, and may not know which beforehand.
void note_use(Extent bytes, bool writes);

}  // namespace ptxgate::runtime
