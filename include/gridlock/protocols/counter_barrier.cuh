// A block barrier in software, on one counter in shared memory that is never reset. The design is nvFuser's.
#pragma once

#include "gridlock/kernel.hpp"
#include "gridlock/protocols/groups.cuh"

namespace gridlock::protocols {

/// The correct protocol. To study a fault, derive from this and flip one rule.
struct CounterBarrierRules {
  static constexpr bool kFenceAfterWait = true;  ///< nvFuser's has none, and so formally orders nothing.
  static constexpr bool kDetectWrap = true;
  static constexpr bool kLimitHoldsTwoRounds = true;
  static constexpr bool kWrapAtLimit = true;
};

template <class Rules = CounterBarrierRules>
class CounterBarrier {
 public:
  /// `counter` is in shared memory. Only its low `bits` bits are used; they must hold twice the block's size.
  __device__ explicit CounterBarrier(Ptr<unsigned> counter, unsigned bits = 32)
      : counter_(counter), threads_(ThreadBlock::size()), limit_(limit_for(bits, threads_)) {}

  /// The largest multiple of `threads` that the counter holds. On reaching it, the counter wraps to 0.
  __host__ __device__ static constexpr unsigned limit_for(unsigned bits, unsigned threads) {
    return Rules::kLimitHoldsTwoRounds ? (0xffffffffU >> (32 - bits)) / threads * threads : threads;
  }

  /// Every thread calls this once, first. `start` is a multiple of the block's size, below the limit.
  __device__ void init(unsigned start = 0) const {
    GL_ASSERT(!Rules::kLimitHoldsTwoRounds || limit_ >= 2 * threads_);
    if (ThreadBlock::thread_rank() == 0) *counter_ = start;
    __syncthreads();
  }

  /// Returns the caller's ticket.
  __device__ unsigned sync() const {  // NOLINT(modernize-use-nodiscard)
    __threadfence_block();
    const unsigned ticket = Rules::kWrapAtLimit ? atomicInc(counter_, limit_ - 1) : atomicAdd(counter_, 1U);
    const unsigned round_end = (ticket / threads_ + 1) * threads_;
    for (unsigned nanoseconds = 8;; nanoseconds = min(2 * nanoseconds, 256U)) {
      const unsigned seen = *as_volatile(counter_);
      // At or below the ticket, the counter has wrapped, so everyone has arrived.
      if (seen >= round_end || (Rules::kDetectWrap && seen <= ticket)) break;
      __nanosleep(nanoseconds);
    }
    if (Rules::kFenceAfterWait) __threadfence_block();
    return ticket;
  }

 private:
  Ptr<unsigned> counter_;
  unsigned threads_;
  unsigned limit_;
};

}  // namespace gridlock::protocols
