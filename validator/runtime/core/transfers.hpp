#pragma once

#include "runtime/core/operation.hpp"

namespace ptxgate::runtime {

/// Fails with kInvalidValue if a side starts in a block and leaves it, or has a device's address
/// and is in none.
void check_copy(const Copy& copy);
/// The same, and it also fails for pageable memory.
void check_fill(const Fill& fill);

/// Puts a copy on a stream, and waits where the driver does. That depends on the kinds of memory,
/// and on whether the call is one of the Async ones. It checks the copy first.
void submit_copy(Handle stream, Copy copy, bool is_async);
void submit_fill(Handle stream, const Fill& fill, bool is_async);

// These are for running operations. They take any address that the checks above allow.

/// The bytes of blocks that it reads and writes.
sim::Footprint footprint_of(const Copy& copy);
sim::Footprint footprint_of(const Fill& fill);

void perform(const Copy& copy);
void perform(const Fill& fill);
/// For a Task that computes with the bytes. Any that were never set are a finding.
void read_inputs(Address from, std::span<char> into);
void write_outputs(Address to, std::span<const char> bytes);

}  // namespace ptxgate::runtime
