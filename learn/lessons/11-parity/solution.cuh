#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void signal_twice(Ptr<int> slots, Ptr<int> received) {
  GL_SHARED(std::uint64_t, full, 1);
  if (threadIdx.x == 0) mbarrier_init(full, 2);
  __syncthreads();
  for (int round = 0; round < 2; ++round) {
    if (threadIdx.x == 0) slots[round] = 10 + round;
    mbarrier_arrive(full);
    while (!mbarrier_test_wait_parity(full, round % 2)) {
    }
    if (threadIdx.x == 1) received[round] = slots[round];
  }
}
