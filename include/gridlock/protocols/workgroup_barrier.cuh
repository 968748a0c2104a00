// Counters and locks between blocks, on words in global memory. The design is that of AMD's Composable Kernel.
#pragma once

#include "gridlock/kernel.hpp"
#include "gridlock/protocols/groups.cuh"

namespace gridlock::protocols {

/// The correct protocol. Composable Kernel's has neither of these; to study that, derive from this and flip one.
struct WorkgroupBarrierRules {
  static constexpr bool kFences = true;
  static constexpr bool kBarrierBeforeRelease = true;
};

/// Every thread of a block calls each operation but `load`, and its first thread acts for them all. A block may wait
/// only for one that is resident or has finished.
template <class Rules = WorkgroupBarrierRules>
class WorkgroupBarrier {
 public:
  /// `words` are zero at launch.
  __device__ explicit WorkgroupBarrier(Ptr<unsigned> words) : words_(words) {}

  [[nodiscard]] __device__ unsigned load(unsigned offset) const {
    return cuda::atomic_ref<unsigned, cuda::thread_scope_device>(words_[offset]).load(cuda::memory_order_relaxed);
  }

  /// Only for a word that cannot move past `value` meanwhile: a poll can miss it.
  __device__ void wait_until_equal(unsigned offset, unsigned value) const {
    wait_until([&] { return load(offset) == value; });
  }

  __device__ void wait_while_less(unsigned offset, unsigned value) const {
    wait_until([&] { return load(offset) >= value; });
  }

  /// Publishes nothing of the block's own; `release` does.
  __device__ void wait_and_set(unsigned offset, unsigned expected, unsigned value) const {
    wait_until([&] { return atomicCAS(words_ + offset, expected, value) == expected; });
  }

  __device__ void acquire(unsigned offset) const { wait_and_set(offset, 0, 1); }

  __device__ void release(unsigned offset) const {
    if (Rules::kBarrierBeforeRelease) __syncthreads();
    if (is_leader() && Rules::kFences) __threadfence();
    wait_and_set(offset, 1, 0);
  }

  __device__ void increment(unsigned offset) const {
    __syncthreads();
    if (!is_leader()) return;
    if (Rules::kFences) __threadfence();
    atomicAdd(words_ + offset, 1U);
  }

 private:
  static __device__ bool is_leader() { return ThreadBlock::thread_rank() == 0; }

  template <class Condition>
  static __device__ void wait_until(Condition holds) {
    if (is_leader()) {
      while (!holds()) {
        __nanosleep(20);
      }
      if (Rules::kFences) __threadfence();
    }
    __syncthreads();
  }

  Ptr<unsigned> words_;
};

}  // namespace gridlock::protocols
