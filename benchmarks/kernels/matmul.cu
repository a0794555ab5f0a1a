constexpr int kTile = 16;

// The product of two n-by-n matrices.
__global__ void matmul(int n, const float* a, const float* b, float* c) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y, col = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < n; start += kTile) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    b_tile[y][x] = col < n && start + y < n ? b[(start + y) * n + col] : 0;
    __syncthreads();
    for (int step = 0; step < kTile; ++step) sum += a_tile[y][step] * b_tile[step][x];
    __syncthreads();
  }
  if (row < n && col < n) c[row * n + col] = sum;
}
