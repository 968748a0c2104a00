// For `gridlock diff`. compared.cu.json is its recording from a card, which any change here makes stale.
#include <cstdio>

__global__ void sum_squares(float* total) {
  float value = 0.1f * threadIdx.x * threadIdx.x + blockIdx.x;
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0u, value, distance);
  }
  if (threadIdx.x != 0) return;
  total[blockIdx.x] = value;
  printf("block %u has %.9g\n", blockIdx.x, value);
}

int main() {
  constexpr unsigned kBlocks = 4;
  float* on_device = nullptr;
  float totals[kBlocks] = {};
  cudaMalloc(&on_device, sizeof totals);
  sum_squares<<<kBlocks, 32>>>(on_device);
  cudaMemcpy(totals, on_device, sizeof totals, cudaMemcpyDeviceToHost);
  std::printf("the last is %a\n", totals[kBlocks - 1]);
  return 5;
}
