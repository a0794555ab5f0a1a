#pragma once

#include "runtime/core/work.hpp"

// Each function takes a stream as the program names it: 0, 1 for the legacy stream, 2 for the
// thread's own, or a handle. It fails as the driver would, also where a capture forbids the call.
namespace ptxgate::runtime {

/// Queues the operation, or adds it to the graph that the stream is capturing.
void submit(Handle stream, Operation operation);

void synchronise(Handle stream);

/// Only checks the handle.
bool is_capturing(Handle stream);

/// For a call such as cudaMalloc, which a capture in the global or this thread's mode forbids.
void require_no_capture();

/// These add a node to the graph that the stream is capturing.
Address capture_allocation(Handle stream, Word bytes);
void capture_free(Handle stream, Address address);

}  // namespace ptxgate::runtime
