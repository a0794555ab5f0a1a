// How many steps each number from 1 to n takes to reach 1. Neighbours differ widely.
__global__ void collatz(int n, int* steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int count = 0;
  for (unsigned long long value = i + 1; value != 1; ++count) {
    if (value % 2 == 0) {
      value /= 2;
    } else {
      value = 3 * value + 1;
    }
  }
  steps[i] = count;
}
