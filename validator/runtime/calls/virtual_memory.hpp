#pragma once

#include "runtime/abi/memory.hpp"
#include "runtime/core/blocks.hpp"

namespace ptxgate::runtime {

/// Empty if the address is in none.
Extent reserved_range_at(Address address);

/// Of the allocation behind a block of kind kMapped.
const abi::PhysicalProperties& properties_of_mapping(const Block& block);

}  // namespace ptxgate::runtime
