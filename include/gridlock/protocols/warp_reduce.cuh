// Reduces along x with shuffles. The design is nvFuser's. x must be a multiple of 32, and every thread must call.
#pragma once

#include "gridlock/kernel.hpp"
#include "gridlock/protocols/groups.cuh"

namespace gridlock::protocols {

/// The correct protocol. To study the fault, derive from this and flip the rule.
struct WarpReduceRules {
  static constexpr bool kBarrierBeforeStores = true;  ///< The call before may still be reading the scratch.
};

/// `combine(a, b)` is associative and commutative, and `identity` is its identity.
template <class T, class Combine, class Rules = WarpReduceRules>
class WarpReduce {
 public:
  __device__ WarpReduce(Combine combine, T identity) : combine_(combine), identity_(identity) {}

  /// For x = 32. Every lane folds its warp's total into `out`.
  __device__ void single_warp(T& out, T value, bool contributes) const {
    out = combine_(out, across_warp(contributes ? value : identity_));
  }

  /// x = 0 folds its row's total into `out`, and lane 0 of each other warp folds in that warp's own part.
  /// `scratch` is in shared memory, with an element for each warp. `barrier.sync()` synchronizes the block.
  template <class Barrier = ThreadBlock>
  __device__ void block(T& out, T value, bool contributes, Ptr<T> scratch, const Barrier& barrier = {}) const {
    const unsigned warps = (blockDim.x + kWarpSize - 1) / kWarpSize;
    const unsigned warp = threadIdx.x / kWarpSize;
    const unsigned lane = threadIdx.x % kWarpSize;
    const Ptr<T> row = scratch + (warps * (threadIdx.y + blockDim.y * threadIdx.z));

    T held = across_warp(contributes ? value : identity_);
    if (Rules::kBarrierBeforeStores) barrier.sync();
    if (lane == 0) row[warp] = held;
    barrier.sync();
    if (warp == 0) {
      held = identity_;
      if (lane < warps) held = row[lane];
      held = across_warp(held);
    }
    if (lane == 0) out = combine_(out, held);
  }

 private:
  [[nodiscard]] __device__ T across_warp(T value) const {
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
      value = combine_(value, __shfl_xor_sync(kFullWarp, value, distance));
    }
    return value;
  }

  Combine combine_;
  T identity_;
};

}  // namespace gridlock::protocols
