#pragma once

#include <string>

#include "sim/types.hpp"

namespace ptxgate::sim {

/// Where a format and its arguments are read from.
class PrintedMemory {
 public:
  virtual ~PrintedMemory() = default;
  virtual Word number(Word address, unsigned bytes) = 0;
  /// Up to a zero byte, or `longest` bytes.
  virtual std::string text(Word address, std::size_t longest) = 0;
};

struct Printed {
  std::string text;
  int result = 0;  ///< On a GPU this is the number of arguments, or -1 for no format.
};

/// The arguments lie one after another, each aligned to its size.
Printed device_printf(PrintedMemory& memory, Word format, Word arguments);

}  // namespace ptxgate::sim
