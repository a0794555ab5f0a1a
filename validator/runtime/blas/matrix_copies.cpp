// cublasSetMatrix and its kin. A vector is a matrix of one row.

#include "runtime/blas/session.hpp"
#include "runtime/core/blocks.hpp"
#include "runtime/core/transfers.hpp"

namespace ptxgate::runtime::blas {
namespace {

using Count = std::int64_t;

template <bool kToDevice>
void copy_columns(Count rows, Count columns, Count size, Address from, Count from_step, Address to,
                  Count to_step, Handle stream, bool is_async) {
  require_valid(rows >= 0 && columns >= 0 && size > 0 && from_step > 0 && to_step > 0,
                "a size is negative, or a step is not positive");
  if (rows == 0 || columns == 0) return;
  const Word width = rows * size;
  const Word reach = (columns - 1) * (kToDevice ? to_step : from_step) * size + width;
  if (rows > std::min(from_step, to_step) || from == 0 || to == 0 ||
      !is_in_blocks({kToDevice ? to : from, reach})) {
    refuse(Status::kMappingError, "the elements do not lie in one allocation, or columns overlap");
  }
  Copy copy{{to, static_cast<Word>(to_step * size)},
            {from, static_cast<Word>(from_step * size)},
            width,
            static_cast<Word>(columns)};
  if (from_step == rows && to_step == rows) copy = {{to}, {from}, reach};
  submit_copy(stream, copy, is_async);
}

void check_count(Count count) {
  if (count < 0) refuse(Status::kMappingError, "the number of elements is negative");
}

template <class Int, bool kToDevice>
struct Copies {
  static void matrix(Int rows, Int columns, Int size, Address from, Int from_step, Address to,
                     Int to_step) {
    copy_columns<kToDevice>(rows, columns, size, from, from_step, to, to_step, 0, false);
  }
  static void matrix_async(Int rows, Int columns, Int size, Address from, Int from_step, Address to,
                           Int to_step, Handle stream) {
    copy_columns<kToDevice>(rows, columns, size, from, from_step, to, to_step, stream, true);
  }
  static void vector(Int count, Int size, Address from, Int from_step, Address to, Int to_step) {
    check_count(count);
    matrix(1, count, size, from, from_step, to, to_step);
  }
  static void vector_async(Int count, Int size, Address from, Int from_step, Address to,
                           Int to_step, Handle stream) {
    check_count(count);
    matrix_async(1, count, size, from, from_step, to, to_step, stream);
  }
};

}  // namespace

#define PTXGATE_BLAS_COPIES(verb, to_device, suffix, Int)                                    \
  blas_call<"cublas" verb "Matrix" suffix, Copies<Int, to_device>::matrix>(),                \
      blas_call<"cublas" verb "MatrixAsync" suffix, Copies<Int, to_device>::matrix_async>(), \
      blas_call<"cublas" verb "Vector" suffix, Copies<Int, to_device>::vector>(),            \
      blas_call<"cublas" verb "VectorAsync" suffix, Copies<Int, to_device>::vector_async>()

PTXGATE_CALLS(blas_copies){
    PTXGATE_BLAS_COPIES("Set", true, "", int),
    PTXGATE_BLAS_COPIES("Get", false, "", int),
    PTXGATE_BLAS_COPIES("Set", true, "_64", Count),
    PTXGATE_BLAS_COPIES("Get", false, "_64", Count),
};

}  // namespace ptxgate::runtime::blas
