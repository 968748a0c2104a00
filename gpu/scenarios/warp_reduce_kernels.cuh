// Sums along x with the warp reduction. Every thread's output is kept, not only the totals.
#pragma once

#include "gridlock/protocols/counter_barrier.cuh"
#include "gridlock/protocols/warp_reduce.cuh"

namespace gridlock::scenarios {

struct Add {
  template <class T>
  __device__ T operator()(T left, T right) const {
    return left + right;
  }
};

struct WithoutFirstBarrier : protocols::WarpReduceRules {
  static constexpr bool kBarrierBeforeStores = false;
};

/// Every fifth thread stays out of the sum.
__host__ __device__ inline bool contributes(unsigned rank) {
  return rank % 5 != 3;
}

extern "C" __global__ void reduce_single_warp(Ptr<const int> input, Ptr<int> output) {
  const unsigned self = protocols::ThreadBlock::thread_rank();
  int total = 0;
  protocols::WarpReduce(Add{}, 0).single_warp(total, input[self], contributes(self));
  output[self] = total;
}

template <class Rules, class T, class Barrier>
__device__ void reduce_twice(Ptr<const T> input, Ptr<T> output, const Barrier& barrier) {
  GL_SHARED(T, partials, 64);
  const protocols::WarpReduce<T, Add, Rules> reduce(Add{}, T{0});
  const unsigned self = protocols::ThreadBlock::thread_rank();
  for (unsigned call = 0; call < 2; ++call) {
    const unsigned entry = (call * protocols::ThreadBlock::size()) + self;
    T total = 0;
    reduce.block(total, input[entry], contributes(self), partials, barrier);
    output[entry] = total;
  }
}

extern "C" __global__ void reduce_floats(bool first_barrier, Ptr<const float> input, Ptr<float> output) {
  if (first_barrier) {
    reduce_twice<protocols::WarpReduceRules>(input, output, protocols::ThreadBlock{});
  } else {
    reduce_twice<WithoutFirstBarrier>(input, output, protocols::ThreadBlock{});
  }
}

extern "C" __global__ void reduce_on_counter_barrier(Ptr<const int> input, Ptr<int> output) {
  GL_SHARED(unsigned, arrivals, 1);
  const protocols::CounterBarrier<> barrier(arrivals);
  barrier.init();
  reduce_twice<protocols::WarpReduceRules>(input, output, barrier);
}

}  // namespace gridlock::scenarios
