// Block 0 hands a value to block 1 by a flag. Check it with `gridlock run handoff.kernel.cpp`, which needs no nvcc.
#include <gridlock/experiment.hpp>

using gridlock::as_volatile;
using gridlock::Ptr;

__global__ void handoff(Ptr<int> data, Ptr<int> flag) {
  if (blockIdx.x == 0) {
    atomicExch(data, 42);
    atomicExch(flag, 1);  // Nothing keeps the two stores in order,
  } else if (*as_volatile(flag) == 1) {
    GL_ASSERT(*as_volatile(data) == 42);  // nor the two loads.
  }
}

gridlock::Experiment experiment() {
  return {handoff, {.launch = {.grid = 2}}, gridlock::Buffer<int>("data", 1), gridlock::Buffer<int>("flag", 1)};
}
