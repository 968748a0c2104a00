#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void add_up(Ptr<const int> amounts, Ptr<int> total) {
  const int amount = amounts[threadIdx.x];
  atomicAdd(total, amount);
}
