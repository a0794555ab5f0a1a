#pragma once

#include "support/symbols.hpp"

namespace ptxgate::inline support {

/// Whether a kernel or a variable comes from the headers of CUB, Thrust or libcu++.
inline bool is_library_symbol(const std::string& symbol) {
  const std::string name = qualified_name(symbol);
  return name.starts_with("cub::") || name.starts_with("thrust::") || name.starts_with("cuda::");
}

}  // namespace ptxgate::inline support
