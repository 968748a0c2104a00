#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void add_partner(Ptr<volatile int> values) {
  const int value = values[threadIdx.x];
  const unsigned mask = __ballot_sync(0b111, value > 0);
  if (value > 0) {
    values[threadIdx.x] = value + __shfl_xor_sync(mask, value, 1);
  }
}
