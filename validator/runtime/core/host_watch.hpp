#pragma once

#include <thread>

#include "runtime/core/blocks.hpp"

// Sees the host use managed or pinned memory that unfinished work will use. The pages are closed,
// and the first read and the first write of each are noted when they fault. A system call that is
// given a closed page fails with EFAULT instead, so no more is closed than must be.
namespace ptxgate::runtime {

struct HostTouch {
  Address address = 0;
  bool writes = false;
  std::uint64_t last_job = 0;  ///< The number of operations that had been queued by then.
  std::thread::id thread;
  Site site;
};

/// Watches for writes to these bytes, and for reads too if the work may write them. Bytes that are
/// not the host's are ignored.
void watch(Extent bytes, bool work_writes);
/// Opens all pages again.
void stop_watching();
void forget_watch(const Block& block);

void set_last_job(std::uint64_t number);
bool has_host_touches();
/// Those since the last time.
std::vector<HostTouch> take_host_touches();

}  // namespace ptxgate::runtime
