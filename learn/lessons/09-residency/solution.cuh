#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void scan(Ptr<unsigned> tickets, Ptr<volatile unsigned> serving, Ptr<int> sums) {
  const unsigned mine = atomicAdd(tickets, 1U);
  while (*serving != mine) {
  }
  __threadfence();
  if (mine > 0) sums[mine] += sums[mine - 1];
  __threadfence();
  *serving = mine + 1;
}
