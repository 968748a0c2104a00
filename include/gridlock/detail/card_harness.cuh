// Only in the images that `diff` runs: timing jitter before synchronizing words, and a bound on every wait.
#pragma once

#include <cstdint>

extern "C" {

/// The host writes these before each run: a seed, the time allowed in nanoseconds, and 0 for the start time.
__device__ volatile std::uint64_t gridlock_control[3];
}

namespace gridlock::detail {

__device__ __forceinline__ void pace() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  const std::uint64_t start = gridlock_control[2];
  if (start == 0) gridlock_control[2] = now;
  if (start != 0 && now > start + gridlock_control[1]) __trap();

  // The seed's low bits choose: no jitter, or jitter by block, by warp or by thread.
  const std::uint64_t seed = gridlock_control[0];
  if (seed % 4 == 0) return;
  const unsigned thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const unsigned group = thread >> (seed % 4 == 1 ? 10 : seed % 4 == 2 ? 5 : 0);
  std::uint64_t noise = (seed << 40 ^ std::uint64_t{block} << 10 ^ group) * 0x9e3779b97f4a7c15 + now / 1024;
  noise = (noise ^ noise >> 31) * 0xbf58476d1ce4e5b9;
  if (noise >> 62 == 0) __nanosleep(static_cast<unsigned>(noise >> 40) % 4096);
}

}  // namespace gridlock::detail

#define GL_PACE() ::gridlock::detail::pace()

// A macro is not expanded inside itself, so each of these still calls CUDA's own function.
#define __nanosleep(...) (GL_PACE(), __nanosleep(__VA_ARGS__))
#define __syncthreads() (GL_PACE(), __syncthreads())
#define __threadfence() (GL_PACE(), __threadfence())
#define __threadfence_block() (GL_PACE(), __threadfence_block())
#define __threadfence_system() (GL_PACE(), __threadfence_system())
#define atomicAdd(...) (GL_PACE(), atomicAdd(__VA_ARGS__))
#define atomicSub(...) (GL_PACE(), atomicSub(__VA_ARGS__))
#define atomicExch(...) (GL_PACE(), atomicExch(__VA_ARGS__))
#define atomicInc(...) (GL_PACE(), atomicInc(__VA_ARGS__))
#define atomicDec(...) (GL_PACE(), atomicDec(__VA_ARGS__))
#define atomicMin(...) (GL_PACE(), atomicMin(__VA_ARGS__))
#define atomicMax(...) (GL_PACE(), atomicMax(__VA_ARGS__))
#define atomicAnd(...) (GL_PACE(), atomicAnd(__VA_ARGS__))
#define atomicOr(...) (GL_PACE(), atomicOr(__VA_ARGS__))
#define atomicXor(...) (GL_PACE(), atomicXor(__VA_ARGS__))
#define atomicCAS(...) (GL_PACE(), atomicCAS(__VA_ARGS__))
