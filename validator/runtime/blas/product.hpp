#pragma once

#include "runtime/abi/blas.hpp"
#include "runtime/core/operation.hpp"

namespace ptxgate::runtime::blas {

/// A matrix, stored column by column, or a batch of them.
struct Operand {
  Address start = 0;
  Type type = Type::kF32;
  std::int64_t leading = 0;  ///< Elements from one column to the next.
  std::int64_t stride = 0;   ///< Elements from one matrix to the next.
  Transpose transpose = Transpose::kNo;
};

/// C = alpha A B + beta C, where A has m rows and k columns once it is transposed.
struct Product {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  Operand a;
  Operand b;
  Operand c;
  Address alpha = 0;
  Address beta = 0;
  std::int64_t batches = 1;
  bool is_listed = false;  ///< Each operand's start is that of an array of addresses.
};

Word size_of(Type type);

/// It reads the two factors now if they are the host's.
Task task_for(const Product& product, Type factors, bool factors_on_device);

}  // namespace ptxgate::runtime::blas
