// Kernels that start before the one before them has ended.
#pragma once

#include "gridlock/kernel.hpp"

namespace gridlock::scenarios {

enum class RelayFault : unsigned char { none, no_wait, needs_overlap };

/// Kernel `leg` of a chain reverses row `leg` into the next row, and adds one. It lets the next kernel start at once.
extern "C" __global__ void dependent_relay(RelayFault fault, unsigned leg, Ptr<unsigned> rows, Ptr<unsigned> begun) {
  const unsigned words = gridDim.x * blockDim.x;
  const unsigned self = (blockIdx.x * blockDim.x) + threadIdx.x;
  cudaTriggerProgrammaticLaunchCompletion();
  if (fault == RelayFault::needs_overlap && self == 0) {
    atomicAdd(begun, 1U);
    while (*as_volatile(begun) < 2) {
    }
  }
  if (fault != RelayFault::no_wait) cudaGridDependencySynchronize();
  const unsigned value = rows[(leg * words) + words - 1 - self];
  rows[((leg + 1) * words) + self] = value + 1;
}

}  // namespace gridlock::scenarios
