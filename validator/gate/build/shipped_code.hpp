#pragma once

#include <string>

#include "suite/suite.hpp"

namespace ptxgate::gate {

/// Finds, in a kernel's `binary`, the fatbin that holds its entries. That is byte for byte as it
/// lies there, except that the PTX of `-rdc` code is added to it. Throws InputError.
std::string find_shipped_code(const Kernel& kernel);

}  // namespace ptxgate::gate
