#include <gridlock/kernel.hpp>
using namespace gridlock;

__device__ void barrier(Ptr<unsigned> count) {
  const unsigned ticket = atomicAdd(count, 1U);
  const unsigned round_end = (ticket / 2 + 1) * 2;
  while (*as_volatile(count) < round_end) {
  }
}

__global__ void two_rounds(Ptr<unsigned> count, Ptr<volatile int> reached, Ptr<int> seen) {
  const unsigned me = blockIdx.x;
  for (int round = 1; round <= 2; ++round) {
    reached[me] = round;
    barrier(count);
    seen[me] += reached[1 - me] >= round;
  }
}
