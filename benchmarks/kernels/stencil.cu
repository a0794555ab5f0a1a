// One step of heat diffusion on an n-by-n plate, whose edge keeps its temperature.
__global__ void stencil(int n, const float* in, float* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= n || y >= n) return;
  const int i = y * n + x;
  float value = in[i];
  if (x > 0 && x < n - 1 && y > 0 && y < n - 1)
    value += 0.2f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - 4 * value);
  out[i] = value;
}
