// The protocols in an ordinary CUDA file: raw pointers, `__shared__`, C++17, and nothing of gridlock's to link.
#include <gridlock/protocols/counter_barrier.cuh>
#include <gridlock/protocols/groups.cuh>
#include <gridlock/protocols/mbarrier.cuh>
#include <gridlock/protocols/warp_reduce.cuh>
#include <gridlock/protocols/workgroup_barrier.cuh>

using namespace gridlock::protocols;

struct Add {
  __device__ float operator()(float left, float right) const { return left + right; }
};

__global__ void use_all(unsigned* words, float* values) {
  __shared__ unsigned counter;
  __shared__ std::uint64_t word;
  GL_SHARED(float[32], partials, 1);
  const Mbarrier mbarrier(&word);
  if (ThreadBlock::thread_rank() == 0) mbarrier.init(ThreadBlock::size());
  const CounterBarrier<> barrier(&counter);
  barrier.init();
  mbarrier.wait(mbarrier.arrive());

  float total = 0;
  WarpReduce(Add{}, 0.0F).block(total, values[Grid::thread_rank()], true, partials[0], barrier);
  Grid::sync();
  const WorkgroupBarrier<> lock(words);
  lock.acquire(0);
  if (threadIdx.x == 0) values[0] += total;
  lock.release(0);
}
