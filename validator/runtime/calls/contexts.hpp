#pragma once

#include "runtime/core/context.hpp"

namespace ptxgate::runtime {

/// Of a context's flags.
constexpr unsigned kScheduleFlags = 0x07;
constexpr unsigned kMapsHostFlag = 0x08;
constexpr unsigned kSynchronousMemoryFlag = 0x80;

/// Fails unless a context can have these flags.
void check_context_flags(unsigned flags);

/// A primary context always maps the host's memory.
inline unsigned flags_of(const Context& context) {
  return context.flags | (context.is_primary ? kMapsHostFlag : 0);
}

/// Replaces the top of this thread's stack.
void make_current(Context& context);

/// The device's primary context, which the runtime starts and holds.
Context& runtime_context(int device);

void synchronise_context(const Context& context);

/// It also forgets the flags.
void reset_primary_context(int device);

}  // namespace ptxgate::runtime
