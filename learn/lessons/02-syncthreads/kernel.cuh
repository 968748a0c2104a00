#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void exchange(Ptr<int> values) {
  GL_SHARED(int, slots, 2);
  const unsigned me = threadIdx.x;
  int value = values[me];
  for (int round = 0; round < 2; ++round) {
    as_volatile(slots)[me] = value;
    __syncthreads();
    value += as_volatile(slots)[1 - me];
  }
  values[me] = value;
}
