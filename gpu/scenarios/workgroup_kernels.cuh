// Blocks hand sums on in order, and take turns under a lock, with the workgroup barrier.
#pragma once

#include "gridlock/protocols/workgroup_barrier.cuh"

namespace gridlock::scenarios {

enum class WorkgroupFault : unsigned char { none, no_fences, early_release, overshoot, reverse_order };

struct WithoutFences : protocols::WorkgroupBarrierRules {
  static constexpr bool kFences = false;
};

struct WithEarlyRelease : protocols::WorkgroupBarrierRules {
  static constexpr bool kBarrierBeforeRelease = false;
};

/// Each block adds to the sums of the block before it. The first then reads back what the second made of its own.
template <class Rules>
__device__ void hand_sums_on(WorkgroupFault fault, Ptr<unsigned> finished, Ptr<unsigned> sums,
                             Ptr<unsigned> read_back) {
  const protocols::WorkgroupBarrier<Rules> barrier(finished);
  const unsigned turn = fault == WorkgroupFault::reverse_order ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned entry = (turn * blockDim.x) + threadIdx.x;
  barrier.wait_until_equal(0, turn);
  unsigned sum = entry + 1;
  if (turn != 0) sum += sums[entry - blockDim.x];
  sums[entry] = sum;
  barrier.increment(0);
  if (turn != 0) return;

  if (fault == WorkgroupFault::overshoot) {
    barrier.wait_until_equal(0, 2);
  } else {
    barrier.wait_while_less(0, 2);
  }
  read_back[threadIdx.x] = sums[entry + blockDim.x];
}

extern "C" __global__ void workgroup_counter(WorkgroupFault fault, Ptr<unsigned> finished, Ptr<unsigned> sums,
                                             Ptr<unsigned> read_back) {
  if (fault == WorkgroupFault::no_fences) {
    hand_sums_on<WithoutFences>(fault, finished, sums, read_back);
  } else {
    hand_sums_on<protocols::WorkgroupBarrierRules>(fault, finished, sums, read_back);
  }
}

/// Under the lock each block signs `holders`, whose first word counts the entries, and updates `digests` in a way that
/// depends on the order.
template <class Rules>
__device__ void take_turns(unsigned rounds, Ptr<unsigned> lock, Ptr<unsigned> holders, Ptr<unsigned> digests) {
  const protocols::WorkgroupBarrier<Rules> barrier(lock);
  for (unsigned round = 0; round < rounds; ++round) {
    barrier.acquire(0);
    if (threadIdx.x == 0) holders[++holders[0]] = blockIdx.x;
    digests[threadIdx.x] = (31 * digests[threadIdx.x]) + blockIdx.x + threadIdx.x + 1;
    barrier.release(0);
  }
}

extern "C" __global__ void workgroup_lock(WorkgroupFault fault, unsigned rounds, Ptr<unsigned> lock,
                                          Ptr<unsigned> holders, Ptr<unsigned> digests) {
  if (fault == WorkgroupFault::early_release) {
    take_turns<WithEarlyRelease>(rounds, lock, holders, digests);
  } else {
    take_turns<protocols::WorkgroupBarrierRules>(rounds, lock, holders, digests);
  }
}

}  // namespace gridlock::scenarios
