#pragma once

#include "runtime/abi/copies.hpp"
#include "runtime/core/operation.hpp"

// These turn a call's parameters into an operation, and fail as the call would. Whether the bytes
// lie in their blocks is left to `check_copy` and `check_fill`.
namespace ptxgate::runtime {

/// Fails if there is no such kind, or if it says that a side is the device's and the device cannot
/// reach that address.
void check_direction(abi::CopyKind kind, Address to, Address from);

Copy linear_copy(Address to, Address from, Word bytes,
                 abi::CopyKind kind = abi::CopyKind::kDefault);
Copy copy_to_symbol(const void* symbol, Address from, Word bytes, Word offset, abi::CopyKind kind);
Copy copy_from_symbol(Address to, const void* symbol, Word bytes, Word offset, abi::CopyKind kind);

Copy copy_of(const abi::Copy3D& parameters);
Copy copy_of(const abi::DriverCopy2D& parameters);
Copy copy_of(const abi::DriverCopy3D& parameters);

Fill fill_of(const abi::FillParameters& parameters);

/// Such an operation succeeds, whatever its addresses.
inline bool is_empty(const Copy& copy) {
  return copy.width == 0 || copy.rows == 0 || copy.layers == 0;
}

inline bool is_empty(const Fill& fill) {
  return fill.width == 0 || fill.rows == 0 || fill.layers == 0;
}

}  // namespace ptxgate::runtime
