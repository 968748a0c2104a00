#include <gridlock/kernel.hpp>
using namespace gridlock;

__device__ void barrier(Ptr<unsigned> count) {
  const unsigned ticket = atomicInc(count, 3U);
  const unsigned round_end = (ticket / 2 + 1) * 2;
  while (true) {
    const unsigned now = *as_volatile(count);
    if (now >= round_end || now <= ticket) return;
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
