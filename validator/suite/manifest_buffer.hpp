#pragma once

#include "suite/case.hpp"
#include "support/setting.hpp"

namespace ptxgate::inline suite {

/// The keys that the caller reads itself.
struct OwnKeys {
  std::string of_any;
  std::string of_output;
};

/// Reads the role, the content and the comparison of an argument or of a part of a memory. Throws
/// InputError.
Buffer read_buffer(const Setting& table, std::string name, ElementType type, const OwnKeys& own,
                   const Variables& variables, const fs::path& folder);

}  // namespace ptxgate::inline suite
