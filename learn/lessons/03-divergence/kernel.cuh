#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void search(Ptr<const int> items, Ptr<volatile int> found, Ptr<int> answers) {
  for (int index = threadIdx.x; *found < 0; index += 2) {
    const bool is_hit = items[index] == 7;
    if (is_hit) *found = index;
    __syncthreads();
  }
  answers[threadIdx.x] = *found;
  __syncthreads();
  if (threadIdx.x == 0) *found = -1;
}
