#include <gridlock/kernel.hpp>
using namespace gridlock;

__device__ void grid_sync(Ptr<unsigned> arrived) {
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1U);
    while (*as_volatile(arrived) < gridDim.x) {
    }
    __threadfence();
  }
  __syncthreads();
}

__global__ void trade(Ptr<unsigned> arrived, Ptr<volatile int> posted, Ptr<int> seen) {
  const int me = blockIdx.x * 2 + threadIdx.x;
  posted[me] = 10 + me;
  grid_sync(arrived);
  seen[me] = posted[(me + 2) % 4];
}
