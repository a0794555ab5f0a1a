#pragma once

#include <variant>

#include "runtime/core/context.hpp"

// What a stream or a graph can be asked to do. Whoever makes one has checked its arguments.
namespace ptxgate::runtime {

struct Function;

struct Launch {
  std::shared_ptr<Function> function;
  LaunchShape shape;
  Strings arguments;  ///< The bytes of each parameter.
  /// It may start before the kernels that it directly follows have ended.
  bool overlaps = false;
};

/// One side of a copy. It may be pageable memory.
struct Pitched {
  Address start = 0;
  Word row_pitch = 0;
  Word layer_pitch = 0;
};

struct Copy {
  Pitched to;
  Pitched from;
  Word width = 0;  ///< In bytes.
  Word rows = 1;
  Word layers = 1;
  /// If not null, `from` points into it: the source as it was when the call was made.
  std::shared_ptr<const std::string> staged;
};

struct Fill {
  Pitched to;
  std::uint32_t value = 0;
  unsigned element_bytes = 1;
  Word width = 0;  ///< In elements.
  Word rows = 1;
  Word layers = 1;
};

/// A function of the program's. It runs without the lock, and may make no calls.
struct HostCall {
  std::function<void()> run;
};

/// Work of our own, such as a matrix product, a free, or taking the time for an event.
struct Task {
  std::function<void()> run;
  std::vector<Extent> reads;  ///< For the race checks.
  std::vector<Extent> writes;
};

using Operation = std::variant<Launch, Copy, Fill, HostCall, Task>;

}  // namespace ptxgate::runtime
