// Launches the 512³ tiled product once, for benchmarks/interpreter to time under racecheck. Prints
// the seconds of the launch alone.

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "kernels/matmul.cu"

namespace {

constexpr int kSize = 512;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

float* new_matrix() {
  constexpr std::size_t kBytes = sizeof(float) * kSize * kSize;
  float* matrix = nullptr;
  check(cudaMalloc(&matrix, kBytes));
  check(cudaMemset(matrix, 0, kBytes));
  return matrix;
}

}  // namespace

int main() {
  float *a = new_matrix(), *b = new_matrix(), *c = new_matrix();
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  matmul<<<dim3(kSize / kTile, kSize / kTile), dim3(kTile, kTile)>>>(kSize, a, b, c);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("seconds=%.3f\n", taken.count());
}
