// HIP's warp functions that take no mask. HIP has the active lanes take part, which under NVIDIA's rules would be any
// subset of the warp. Code that uses them means every lane that has not exited, so each waits for all of those.
#pragma once

// It declares shuffles under the old names, so it must come before the macros.
#include <cuda_fp16.h>

#define GRIDLOCK_HIP_WHOLE_WARP 0xffffffffU

// Macros, since CUDA's headers still declare these names for old GPUs.
#define __shfl(...) __shfl_sync(GRIDLOCK_HIP_WHOLE_WARP, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(GRIDLOCK_HIP_WHOLE_WARP, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(GRIDLOCK_HIP_WHOLE_WARP, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(GRIDLOCK_HIP_WHOLE_WARP, __VA_ARGS__)
#define __all(predicate) __all_sync(GRIDLOCK_HIP_WHOLE_WARP, predicate)
#define __any(predicate) __any_sync(GRIDLOCK_HIP_WHOLE_WARP, predicate)
#define __ballot(predicate) static_cast<unsigned long long>(__ballot_sync(GRIDLOCK_HIP_WHOLE_WARP, predicate))
#define __match_any(value) static_cast<unsigned long long>(__match_any_sync(GRIDLOCK_HIP_WHOLE_WARP, value))
#define __match_all(...) static_cast<unsigned long long>(__match_all_sync(GRIDLOCK_HIP_WHOLE_WARP, __VA_ARGS__))

__device__ inline unsigned __lane_id() {
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}
