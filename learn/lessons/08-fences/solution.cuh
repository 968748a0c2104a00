#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void hand_over(Ptr<volatile int> data, Ptr<volatile int> flag, Ptr<int> received) {
  if (blockIdx.x == 0) {
    *data = 42;
    __threadfence();
    *flag = 1;
  } else {
    while (*flag == 0) {
    }
    __threadfence();
    *received = *data;
  }
}
