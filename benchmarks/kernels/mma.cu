#include <cuda_fp16.h>

constexpr int kTile = 64;   // A block's part of the product. Each of its four warps has a quarter.
constexpr int kDepth = 32;  // The columns of `a` and the rows of `b` in shared memory at a time.
constexpr int kPad = 8;     // Keeps ldmatrix free of bank conflicts.

template <int Rows, int Cols>
__device__ void load_tile(__half (&tile)[Rows][Cols + kPad], const __half* from, int stride) {
  for (int i = threadIdx.x * 8; i < Rows * Cols; i += blockDim.x * 8) {
    const int row = i / Cols, col = i % Cols;
    *reinterpret_cast<uint4*>(&tile[row][col]) =
        *reinterpret_cast<const uint4*>(from + row * stride + col);
  }
}

__device__ void load_fragment(unsigned (&to)[4], const __half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

__device__ void load_transposed_fragment(unsigned (&to)[2], const __half* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(to[0]), "=r"(to[1])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
}

__device__ void multiply_add(float (&sum)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// The product of two n-by-n matrices, where n is a multiple of kTile.
__global__ void __launch_bounds__(128) mma(int n, const __half* a, const __half* b, float* c) {
  __shared__ __align__(16) __half a_tile[kTile][kDepth + kPad];
  __shared__ __align__(16) __half b_tile[kDepth][kTile + kPad];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int warp_row = warp / 2 * 32, warp_col = warp % 2 * 32;
  float sums[2][4][4] = {};
  for (int start = 0; start < n; start += kDepth) {
    load_tile<kTile, kDepth>(a_tile, a + blockIdx.y * kTile * n + start, n);
    load_tile<kDepth, kTile>(b_tile, b + start * n + blockIdx.x * kTile, n);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < kDepth; step += 16) {
      unsigned a_parts[2][4], b_parts[4][2];
      for (int i = 0; i < 2; ++i)
        load_fragment(a_parts[i], &a_tile[warp_row + i * 16 + lane % 16][step + lane / 16 * 8]);
      for (int j = 0; j < 4; ++j)
        load_transposed_fragment(b_parts[j], &b_tile[step + lane % 16][warp_col + j * 8]);
      for (int i = 0; i < 2; ++i) {
        for (int j = 0; j < 4; ++j) multiply_add(sums[i][j], a_parts[i], b_parts[j]);
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 4; ++j) {
      const int row = blockIdx.y * kTile + warp_row + i * 16 + lane / 4;
      const int col = blockIdx.x * kTile + warp_col + j * 8 + lane % 4 * 2;
      const float* sum = sums[i][j];
      *reinterpret_cast<float2*>(&c[row * n + col]) = make_float2(sum[0], sum[1]);
      *reinterpret_cast<float2*>(&c[(row + 8) * n + col]) = make_float2(sum[2], sum[3]);
    }
  }
}
