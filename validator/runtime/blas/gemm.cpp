// The GEMM family. Each call becomes a Product, which runs on the handle's stream.

#include <fmt/format.h>

#include <cstdio>
#include <cstring>

#include "runtime/blas/product.hpp"
#include "runtime/blas/session.hpp"
#include "runtime/core/streams.hpp"

namespace ptxgate::runtime::blas {
namespace {

using Stride = std::int64_t;

/// The type of alpha and beta. It refuses types that cuBLAS does not combine.
Type factor_type(const Product& product, Compute compute) {
  using enum Type;
  const auto is = [&](Type inputs, Type output) {
    return product.a.type == inputs && product.b.type == inputs && product.c.type == output;
  };
  require_valid(product.a.type < kFirstF8, "only cuBLASLt takes that type");
  switch (compute) {
    case Compute::kF16:
    case Compute::kF16Pedantic:
      if (is(kF16, kF16)) return kF16;
      break;
    case Compute::kI32:
    case Compute::kI32Pedantic:
      if (is(kI8, kI32)) return kI32;
      break;
    case Compute::kF32:
    case Compute::kF32Pedantic:
    case Compute::kF32ThroughF16:
    case Compute::kF32ThroughBf16:
    case Compute::kF32ThroughTf32:
    case Compute::kF32Emulated:
      if (is(kF32, kF32) || is(kI8, kF32)) return kF32;
      if (is(kF16, kF16) || is(kF16, kF32) || is(kBf16, kBf16) || is(kBf16, kF32)) return kF32;
      if (is(kComplexF32, kComplexF32) || is(kComplexI8, kComplexF32)) return kComplexF32;
      break;
    case Compute::kF64:
    case Compute::kF64Pedantic:
    case Compute::kF64Emulated:
      if (is(kF64, kF64) || is(kComplexF64, kComplexF64)) return product.c.type;
      break;
  }
  refuse(Status::kNotSupported, "cuBLAS does not combine those types");
}

constexpr Compute compute_for(Type type) {
  if (type == Type::kF16) return Compute::kF16;
  return type == Type::kF64 || type == Type::kComplexF64 ? Compute::kF64 : Compute::kF32;
}

/// As in Fortran's BLAS: "SGEMM ".
std::string routine_name() {
  std::string name = split(current_call().name + std::strlen("cublas"), "_").front();
  if (!name.ends_with("gemm")) return name;
  return name.substr(0, 1) + "GEMM ";
}

/// cuBLAS also prints the number of the wrong parameter.
void require_parameter(bool condition, int number, const std::string& cause) {
  if (condition) return;
  std::printf(" ** On entry to %s parameter number %d had an illegal value\n",
              routine_name().c_str(), number);
  refuse(Status::kInvalidValue, cause);
}

bool is_known(Transpose transpose) {
  return transpose >= Transpose::kNo && transpose <= Transpose::kConjugate;
}

void check_leading(int number, const char* name, const Operand& matrix, Stride rows,
                   Stride columns) {
  const Stride least = std::max<Stride>(1, matrix.transpose == Transpose::kNo ? rows : columns);
  require_parameter(matrix.leading >= least, number,
                    fmt::format("{} is {}, and must be at least {}", name, matrix.leading, least));
}

void check_shape(const Product& product) {
  require_parameter(is_known(product.a.transpose), 1, "transa is no operation");
  require_parameter(is_known(product.b.transpose), 2, "transb is no operation");
  require_parameter(product.m >= 0, 3, "m is negative");
  require_parameter(product.n >= 0, 4, "n is negative");
  require_parameter(product.k >= 0, 5, "k is negative");
  check_leading(8, "lda", product.a, product.m, product.k);
  check_leading(10, "ldb", product.b, product.k, product.n);
  check_leading(13, "ldc", product.c, product.m, product.n);
  require_parameter(product.batches >= 0, 14, "the number of batches is negative");
}

void submit_product(const Session& session, const Product& product, Compute compute) {
  if (product.m == 0 || product.n == 0 || product.batches == 0) return;
  const Type factors = factor_type(product, compute);
  require_valid(product.alpha != 0 && product.beta != 0, "alpha or beta is null");
  if (factors == Type::kI32 && (product.a.leading % 4 != 0 || product.b.leading % 4 != 0))
    refuse(Status::kNotSupported, "for integers, lda and ldb must be multiples of 4");
  submit(session.stream, task_for(product, factors, session.pointer_mode == kDevicePointerMode));
}

void gemm(Handle handle, const Product& product, Compute compute) {
  const Session& session = find_session(handle);
  check_shape(product);
  submit_product(session, product, compute);
}

/// The calls that are given their types. `Int` is 64 bits wide for the names that end in _64.
template <class Int>
struct Mixed {
  static void strided(Handle handle, Transpose ta, Transpose tb, Int m, Int n, Int k, Address alpha,
                      Address a, Type a_type, Int lda, Stride a_stride, Address b, Type b_type,
                      Int ldb, Stride b_stride, Address beta, Address c, Type c_type, Int ldc,
                      Stride c_stride, Int batches, Compute compute) {
    gemm(handle,
         {m, n, k, Operand{a, a_type, lda, a_stride, ta}, Operand{b, b_type, ldb, b_stride, tb},
          Operand{c, c_type, ldc, c_stride}, alpha, beta, batches},
         compute);
  }
  static void listed(Handle handle, Transpose ta, Transpose tb, Int m, Int n, Int k, Address alpha,
                     Address a, Type a_type, Int lda, Address b, Type b_type, Int ldb, Address beta,
                     Address c, Type c_type, Int ldc, Int batches, Compute compute) {
    gemm(handle,
         {m, n, k, Operand{a, a_type, lda, 0, ta}, Operand{b, b_type, ldb, 0, tb},
          Operand{c, c_type, ldc}, alpha, beta, batches, true},
         compute);
  }
  static void single(Handle handle, Transpose ta, Transpose tb, Int m, Int n, Int k, Address alpha,
                     Address a, Type a_type, Int lda, Address b, Type b_type, Int ldb, Address beta,
                     Address c, Type c_type, Int ldc, Compute compute) {
    strided(handle, ta, tb, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb, 0, beta, c, c_type,
            ldc, 0, 1, compute);
  }
  static void in_floats(Handle handle, Transpose ta, Transpose tb, Int m, Int n, Int k,
                        Address alpha, Address a, Type a_type, Int lda, Address b, Type b_type,
                        Int ldb, Address beta, Address c, Type c_type, Int ldc) {
    single(handle, ta, tb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
           Compute::kF32);
  }
};

/// The calls that have their type in their name.
template <class Int, Type kType>
struct Uniform {
  static void strided(Handle handle, Transpose ta, Transpose tb, Int m, Int n, Int k, Address alpha,
                      Address a, Int lda, Stride a_stride, Address b, Int ldb, Stride b_stride,
                      Address beta, Address c, Int ldc, Stride c_stride, Int batches) {
    Mixed<Int>::strided(handle, ta, tb, m, n, k, alpha, a, kType, lda, a_stride, b, kType, ldb,
                        b_stride, beta, c, kType, ldc, c_stride, batches, compute_for(kType));
  }
  static void listed(Handle handle, Transpose ta, Transpose tb, Int m, Int n, Int k, Address alpha,
                     Address a, Int lda, Address b, Int ldb, Address beta, Address c, Int ldc,
                     Int batches) {
    Mixed<Int>::listed(handle, ta, tb, m, n, k, alpha, a, kType, lda, b, kType, ldb, beta, c, kType,
                       ldc, batches, compute_for(kType));
  }
  static void single(Handle handle, Transpose ta, Transpose tb, Int m, Int n, Int k, Address alpha,
                     Address a, Int lda, Address b, Int ldb, Address beta, Address c, Int ldc) {
    strided(handle, ta, tb, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0, 1);
  }
  /// y = alpha A x + beta y, transposed so that the steps of x and y are leading dimensions.
  static void by_vector(Handle handle, Transpose ta, Int m, Int n, Address alpha, Address a,
                        Int lda, Address x, Int x_step, Address beta, Address y, Int y_step) {
    const Session& session = find_session(handle);
    require_valid(is_known(ta) && m >= 0 && n >= 0 && lda >= std::max<Int>(1, m) && y_step != 0,
                  "trans, m, n, lda or incy is wrong");
    if (x_step < 0 || y_step < 0) not_modelled("gemv with a negative step", "reverse the vector");
    // Unlike GEMM, it leaves y alone if A is empty.
    if (m == 0 || n == 0) return;
    const bool is_plain = ta == Transpose::kNo;
    const Operand matrix{a, kType, lda, 0, is_plain ? Transpose::kYes : Transpose::kNo};
    submit_product(session,
                   {1, is_plain ? m : n, is_plain ? n : m, Operand{x, kType, x_step}, matrix,
                    Operand{y, kType, y_step}, alpha, beta},
                   compute_for(kType));
  }
};

}  // namespace

// The Ex calls have one more argument, which only chooses among NVIDIA's kernels.
#define PTXGATE_MIXED_GEMMS(suffix, Int)                                     \
  blas_call<"cublasGemmEx" suffix, Mixed<Int>::single>(),                    \
      blas_call<"cublasGemmBatchedEx" suffix, Mixed<Int>::listed>(),         \
      blas_call<"cublasGemmStridedBatchedEx" suffix, Mixed<Int>::strided>(), \
      blas_call<"cublasSgemmEx" suffix, Mixed<Int>::in_floats>(),            \
      blas_call<"cublasCgemmEx" suffix, Mixed<Int>::in_floats>()

#define PTXGATE_UNIFORM_GEMMS(name, form, type, suffix, Int)                \
  blas_call<name form suffix, Uniform<Int, Type::type>::single>(),          \
      blas_call<name "Batched" suffix, Uniform<Int, Type::type>::listed>(), \
      blas_call<name "StridedBatched" suffix, Uniform<Int, Type::type>::strided>()

#define PTXGATE_GEMMS(suffix, Int)                                                               \
  PTXGATE_MIXED_GEMMS(suffix, Int), PTXGATE_UNIFORM_GEMMS("cublasHgemm", "", kF16, suffix, Int), \
      PTXGATE_UNIFORM_GEMMS("cublasSgemm", "_v2", kF32, suffix, Int),                            \
      PTXGATE_UNIFORM_GEMMS("cublasDgemm", "_v2", kF64, suffix, Int),                            \
      PTXGATE_UNIFORM_GEMMS("cublasCgemm", "_v2", kComplexF32, suffix, Int),                     \
      PTXGATE_UNIFORM_GEMMS("cublasZgemm", "_v2", kComplexF64, suffix, Int),                     \
      blas_call<"cublasSgemv_v2" suffix, Uniform<Int, Type::kF32>::by_vector>(),                 \
      blas_call<"cublasDgemv_v2" suffix, Uniform<Int, Type::kF64>::by_vector>()

PTXGATE_CALLS(blas_gemm){PTXGATE_GEMMS("", int), PTXGATE_GEMMS("_64", std::int64_t)};

}  // namespace ptxgate::runtime::blas
