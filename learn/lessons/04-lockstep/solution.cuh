#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void reduce(Ptr<volatile int> sums) {
  const unsigned lane = threadIdx.x;
  const int pair = sums[lane] + sums[lane + 2];
  sums[lane] = pair;
  __syncwarp();
  if (lane == 0) sums[0] = pair + sums[1];
}
