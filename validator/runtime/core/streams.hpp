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
Context& context_of(Handle stream);

/// For a call such as cudaMalloc, which a capture in the global or this thread's mode forbids.
void require_no_capture();
/// For a call that waits for a whole context, which a capture in any mode forbids.
void require_no_capture_in(const Context& context);

/// These add a node to the graph that the stream is capturing.
Address capture_allocation(Handle stream, Word bytes);
void capture_free(Handle stream, Address address);

/// These free an allocation that a graph made, at once or in a stream's order. They return false,
/// and do nothing, if the address is not the start of one.
bool free_graph_allocation(Address address);
bool free_graph_allocation(Address address, Handle stream);

}  // namespace ptxgate::runtime
