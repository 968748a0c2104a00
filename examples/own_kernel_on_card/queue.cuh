#pragma once

#include <gridlock/kernel.hpp>

// Each thread appends its rank to a queue. The last one to finish adds the queue up.
extern "C" __global__ void append_and_sum(gridlock::Ptr<unsigned> tail, gridlock::Ptr<unsigned> finished,
                                          gridlock::Ptr<unsigned> queue, gridlock::Ptr<unsigned> sum) {
  const unsigned threads = gridDim.x * blockDim.x;
  queue[atomicAdd(tail, 1U)] = (blockIdx.x * blockDim.x) + threadIdx.x;
  __threadfence();
  if (atomicInc(finished, threads - 1) != threads - 1) return;
  __threadfence();
  for (unsigned entry = 0; entry < threads; ++entry) {
    *sum += queue[entry];
  }
}
