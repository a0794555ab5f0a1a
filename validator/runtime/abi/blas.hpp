#pragma once

// What cublas_api.h and library_types.h declare.
namespace ptxgate::runtime::blas {

enum class Status : int {
  kSuccess = 0,
  kNotInitialized = 1,
  kAllocationFailed = 3,
  kInvalidValue = 7,
  kMappingError = 11,
  kExecutionFailed = 13,
  kNotSupported = 15,
};

enum class Transpose : int { kNo, kYes, kConjugate };

/// A cudaDataType.
enum class Type : int {
  kF32 = 0,
  kF64 = 1,
  kF16 = 2,
  kI8 = 3,
  kComplexF32 = 4,
  kComplexF64 = 5,
  kComplexI8 = 7,
  kI32 = 10,
  kBf16 = 14,
  kFirstF8 = 28,  ///< Only cuBLASLt takes this one and those after it.
};

/// A cublasComputeType_t.
enum class Compute : int {
  kF16 = 64,
  kF16Pedantic = 65,
  kF32 = 68,
  kF32Pedantic = 69,
  kF64 = 70,
  kF64Pedantic = 71,
  kI32 = 72,
  kI32Pedantic = 73,
  kF32ThroughF16 = 74,
  kF32ThroughBf16 = 75,
  kF32ThroughTf32 = 77,
  kF32Emulated = 78,
  kF64Emulated = 79,
};

constexpr int kDevicePointerMode = 1;

}  // namespace ptxgate::runtime::blas
