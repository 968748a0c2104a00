// An ordinary CUDA header. It knows nothing of gridlock.
#pragma once

#include <cstdint>

/// A barrier for all the blocks of a grid, which must fit on the device at once. `*arrivals` starts at 0.
__device__ inline void grid_barrier(unsigned* arrivals) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    const unsigned target = (atomicAdd(arrivals, 1) / gridDim.x + 1) * gridDim.x;
    while (atomicAdd(arrivals, 0) < target) {
    }
    __threadfence();
  }
  __syncthreads();
}

/// It lies in shared memory.
class Mbarrier {
 public:
  __device__ void init(unsigned arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
  }

  __device__ void arrive() { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory"); }

  __device__ void wait(unsigned phase) {
    for (unsigned is_done = 0; is_done == 0;) {
      asm volatile("{ .reg .pred done; mbarrier.try_wait.parity.shared.b64 done, [%1], %2; selp.u32 %0, 1, 0, done; }"
                   : "=r"(is_done)
                   : "r"(address()), "r"(phase % 2)
                   : "memory");
    }
  }

 private:
  __device__ unsigned address() { return static_cast<unsigned>(__cvta_generic_to_shared(&state_)); }

  std::uint64_t state_;
};

/// Lane 0 gets the sum. All 32 lanes must call it.
__device__ inline int warp_sum(int value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(0xffffffff, value, distance);
  }
  return value;
}
