// Reverses each tile of an array through shared memory, and checks the result. It is right on an
// H100. On an RTX 5090 its tile does not fit. Build it with -DREPAIRED for the repair.

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::printf("CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

constexpr int kColumns = 208;

template <int kRows>
__global__ void reverse_tiles(int* values) {
  extern __shared__ int tile[];
  constexpr int kSize = kRows * kColumns;
  int* own = values + blockIdx.x * kSize;
  for (int i = threadIdx.x; i < kSize; i += blockDim.x) tile[i] = own[i];
  __syncthreads();
  for (int i = threadIdx.x; i < kSize; i += blockDim.x) own[i] = tile[kSize - 1 - i];
}

template <int kRows>
int count_wrong() {
  constexpr int kSize = kRows * kColumns, kTiles = 2, kBytes = kSize * sizeof(int);
  std::vector<int> values(kTiles * kSize);
  std::iota(values.begin(), values.end(), 0);
  int* on_device = nullptr;
  check(cudaMalloc(&on_device, kTiles * kBytes));
  check(cudaMemcpy(on_device, values.data(), kTiles * kBytes, cudaMemcpyHostToDevice));
  check(cudaFuncSetAttribute(reverse_tiles<kRows>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kBytes));
  reverse_tiles<kRows><<<kTiles, 256, kBytes>>>(on_device);
  check(cudaGetLastError());
  check(cudaMemcpy(values.data(), on_device, kTiles * kBytes, cudaMemcpyDeviceToHost));
  check(cudaFree(on_device));
  int wrong = 0;
  for (int i = 0; i < kTiles * kSize; ++i)
    wrong += values[i] != i / kSize * kSize + kSize - 1 - i % kSize;
  return wrong;
}

int main() {
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
#ifdef REPAIRED
  const bool large_tile_fits = gpu.sharedMemPerBlockOptin >= 128 * kColumns * sizeof(int);
#else
  const bool large_tile_fits = gpu.major >= 9;  // Newer does not mean larger.
#endif
  const int wrong = large_tile_fits ? count_wrong<128>() : count_wrong<32>();
  std::printf("%s: %d wrong\n", gpu.name, wrong);
  return wrong == 0 ? 0 : 1;
}
