#pragma once

#include "arch/texture.hpp"
#include "runtime/core/operation.hpp"

namespace ptxgate::runtime {

/// What a cudaArray_t or a CUarray stands for. Its texels are a block of kind kArray.
struct Array {
  ArrayShape shape;
  Address texels = 0;
  bool is_level = false;  ///< Of a mipmapped array, which frees it.
};

struct Mipmap {
  std::vector<Handle> levels;  ///< Each is an array.
};

/// Fails with kInvalidHandle.
inline std::shared_ptr<Array> find_array(Handle array) {
  return find_handle<Array>(array);
}

/// A position or a size in an array.
struct ArraySpan {
  Word bytes = 0;  ///< The runtime's 3D calls count texels instead: see `shape.texel_bytes()`.
  Word rows = 0;
  Word layers = 0;
};

/// One side of a copy. Fails with kInvalidValue unless the box lies in the array.
inline Pitched place_in(const Array& array, ArraySpan start, ArraySpan size) {
  const ArrayShape& shape = array.shape;
  require(Extent{0, shape.row_bytes()}.holds(start.bytes, size.bytes) &&
          Extent{0, shape.rows()}.holds(start.rows, size.rows) &&
          Extent{0, shape.layers()}.holds(start.layers, size.layers));
  const Word row = (start.layers * shape.rows()) + start.rows;
  return {array.texels + (row * shape.row_bytes()) + start.bytes, shape.row_bytes(),
          shape.row_bytes() * shape.rows()};
}

}  // namespace ptxgate::runtime
