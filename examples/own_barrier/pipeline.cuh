// The pipeline under test. nvcc builds this file as it is.
#pragma once

#include <gridlock/kernel.hpp>

constexpr unsigned kMostStages = 8;

/// Thread 0 loads tiles into a ring of stages. Each other thread owns 16 bytes of a tile, and adds them up over all.
__global__ void sum_tiles(unsigned stages, unsigned tiles, bool releases_early, gridlock::Ptr<const uint4> input,
                          gridlock::Ptr<unsigned> sums) {
  using namespace gridlock;
  GL_SHARED(std::uint64_t, full, kMostStages);
  GL_SHARED(std::uint64_t, empty, kMostStages);
  const unsigned self = threadIdx.x;
  const unsigned consumers = blockDim.x - 1;
  for (unsigned stage = 0; self == 0 && stage < stages; ++stage) {
    mbarrier_init(full + stage, 1);
    mbarrier_init(empty + stage, consumers);
  }
  __syncthreads();

  unsigned sum = 0;
  for (unsigned tile = 0; tile < tiles; ++tile) {
    const unsigned stage = tile % stages;
    const unsigned parity = tile / stages % 2;
    const Ptr<uint4> buffer = dynamic_shared<uint4>() + (stage * consumers);
    if (self == 0) {
      while (!mbarrier_try_wait_parity(empty + stage, parity ^ 1)) {
      }
      mbarrier_arrive_expect_tx(full + stage, 16 * consumers);
      cp_async_bulk(buffer, input + (tile * consumers), 16 * consumers, full + stage);
      continue;
    }
    while (!mbarrier_try_wait_parity(full + stage, parity)) {
    }
    if (releases_early) mbarrier_arrive(empty + stage);
    const uint4 words = buffer[self - 1];
    sum += words.x + words.y + words.z + words.w;
    fence_proxy_async_shared();
    if (!releases_early) mbarrier_arrive(empty + stage);
  }
  if (self != 0) sums[self - 1] = sum;
}
