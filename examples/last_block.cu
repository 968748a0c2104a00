// Each block sums its part, and the block that finishes last adds up the parts. A fence is missing.
// Check it with `gridlock run last_block.cu`, and again with -DFIXED.
#include <cstdio>

constexpr int kBlocks = 8;

__device__ int parts[kBlocks];
__device__ unsigned finished;
__device__ int total;

__global__ void sum_of_indices() {
  const int part = __reduce_add_sync(~0U, blockIdx.x * blockDim.x + threadIdx.x);
  if (threadIdx.x != 0) return;
  parts[blockIdx.x] = part;
  __threadfence();
  if (atomicAdd(&finished, 1) != kBlocks - 1) return;
#ifdef FIXED
  __threadfence();
#endif
  for (int block = 0; block < kBlocks; ++block) {
    total += parts[block];
  }
}

int main() {
  sum_of_indices<<<kBlocks, 32>>>();
  int result = 0;
  cudaMemcpyFromSymbol(&result, total, sizeof result);
  std::printf("%d\n", result);
  return result == 32640 ? 0 : 1;
}
