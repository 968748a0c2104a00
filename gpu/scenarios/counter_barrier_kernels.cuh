// Threads pass values round a ring, with the counter barrier between writing and reading.
#pragma once

#include "gridlock/protocols/counter_barrier.cuh"

namespace gridlock::scenarios {

enum class CounterFault : unsigned char { none, no_fence_after_wait, no_wrap_check, one_round_limit, plain_add };

template <CounterFault Fault>
struct CounterRules {
  static constexpr bool kFenceAfterWait = Fault != CounterFault::no_fence_after_wait;
  static constexpr bool kDetectWrap = Fault != CounterFault::no_wrap_check;
  static constexpr bool kLimitHoldsTwoRounds = Fault != CounterFault::one_round_limit;
  static constexpr bool kWrapAtLimit = Fault != CounterFault::plain_add;
};

GL_SHARED(unsigned, counter, 1);

template <CounterFault Fault>
__device__ void pass_round_ring(unsigned bits, unsigned start, unsigned rounds, Ptr<unsigned> tickets,
                                Ptr<unsigned> received) {
  // Two boards, so that one barrier a round is enough.
  GL_SHARED(unsigned, boards, 2 * 1024);
  const unsigned threads = protocols::ThreadBlock::size();
  const unsigned self = protocols::ThreadBlock::thread_rank();
  const protocols::CounterBarrier<CounterRules<Fault>> barrier(counter, bits);
  barrier.init(start);
  for (unsigned round = 0; round < rounds; ++round) {
    const Ptr<unsigned> board = boards + (round % 2 * threads);
    const unsigned entry = (round * threads) + self;
    board[self] = entry + 1;
    tickets[entry] = barrier.sync();
    received[entry] = board[(self + 1) % threads];
  }
}

extern "C" __global__ void counter_barrier_ring(CounterFault fault, unsigned bits, unsigned start, unsigned rounds,
                                                Ptr<unsigned> tickets, Ptr<unsigned> received) {
  using Fault = CounterFault;
  switch (fault) {
    case Fault::none: pass_round_ring<Fault::none>(bits, start, rounds, tickets, received); break;
    case Fault::no_fence_after_wait:
      pass_round_ring<Fault::no_fence_after_wait>(bits, start, rounds, tickets, received);
      break;
    case Fault::no_wrap_check: pass_round_ring<Fault::no_wrap_check>(bits, start, rounds, tickets, received); break;
    case Fault::one_round_limit: pass_round_ring<Fault::one_round_limit>(bits, start, rounds, tickets, received); break;
    case Fault::plain_add: pass_round_ring<Fault::plain_add>(bits, start, rounds, tickets, received); break;
  }
}

}  // namespace gridlock::scenarios
