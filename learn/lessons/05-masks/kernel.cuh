#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void add_partner(Ptr<volatile int> values) {
  const int value = values[threadIdx.x];
  if (value > 0) {
    const unsigned mask = __activemask();
    values[threadIdx.x] = value + __shfl_xor_sync(mask, value, 1);
  }
}
