#include <gridlock/gtest.hpp>
#include <gridlock/rapidcheck.hpp>

using gridlock::Ptr;

// The barrier under test. The counter only grows, so round r is over once it reaches (r + 1) * threads.
__device__ void my_barrier(Ptr<unsigned> arrivals, unsigned round, bool acquire) {
  __threadfence_block();
  atomicAdd(arrivals, 1);
  while (*gridlock::as_volatile(arrivals) < (round + 1) * blockDim.x) {
  }
  if (acquire) __threadfence_block();
}

__global__ void read_neighbour(Ptr<unsigned> arrivals, bool acquire) {
  GL_SHARED(unsigned, slots, 1024);
  const unsigned neighbour = (threadIdx.x + 1) % blockDim.x;
  slots[threadIdx.x] = threadIdx.x;
  my_barrier(arrivals, 0, acquire);
  GL_ASSERT(slots[neighbour] == neighbour);
}

const gridlock::Buffer<unsigned> kArrivals("arrivals", 1);

RC_GTEST_PROP(MyBarrier, WorksForAnyBlockSize, ()) {
  const gridlock::Launch launch = *gridlock::gen::launch({.max_threads = 96, .dimensions = 1});
  GL_RC_ASSERT_CLEAN(gridlock::check(read_neighbour, launch, *gridlock::gen::search(), kArrivals, true));
}

TEST(MyBarrier, IsProvedForFourThreads) {
  EXPECT_THAT(gridlock::check(read_neighbour, {.block = 4}, {.exhaustive = true}, kArrivals, true),
              gridlock::IsProved());
}

TEST(MyBarrier, NeedsItsSecondFence) {
  EXPECT_THAT(gridlock::check(read_neighbour, {.block = 2}, {}, kArrivals, false),
              gridlock::HasFinding("missing-acquire"));
}
