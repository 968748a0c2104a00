// Groups of threads, in the manner of CUDA's cooperative groups: a block, a grid, several grids, and lanes of a warp.
#pragma once

#include <cstdint>

#include "gridlock/kernel.hpp"

namespace gridlock::protocols {

struct ThreadBlock {
  /// Unaligned, so a warp's lanes may come from different branches.
  static __device__ void sync(Site site = {}) { barrier_sync(0, 0, site); }

  static __device__ unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __device__ unsigned thread_rank() {
    return threadIdx.x + (blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
  }
  static __device__ dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  static __device__ dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  static __device__ dim3 group_dim() { return {blockDim.x, blockDim.y, blockDim.z}; }
};

/// A barrier over `blocks` blocks, which must all be resident. One of them is the `first`. A round's arrivals add up
/// to the counter's top bit, so its other bits are 0 again after each round and it never needs a reset.
template <cuda::thread_scope Scope>
__device__ void sync_blocks(Ptr<unsigned> counter, unsigned blocks, bool first, Site site = {}) {
  constexpr unsigned kRoundBit = 0x80000000U;
  ThreadBlock::sync(site);
  if (ThreadBlock::thread_rank() == 0) {
    const cuda::atomic_ref<unsigned, Scope> arrivals(*counter);
    const unsigned before = arrivals.fetch_add(first ? kRoundBit - (blocks - 1) : 1, cuda::memory_order_release);
    while (((before ^ arrivals.load(cuda::memory_order_acquire)) & kRoundBit) == 0) {
      __nanosleep(20);
    }
  }
  ThreadBlock::sync(site);
}

struct Grid {
  /// Needs a cooperative launch.
  static __device__ void sync(Site site = {}) {
    sync_blocks<cuda::thread_scope_device>(grid_counter(site), static_cast<unsigned>(blocks()), block_rank() == 0,
                                           site);
  }

  static __device__ std::uint64_t blocks() { return std::uint64_t{gridDim.x} * gridDim.y * gridDim.z; }
  static __device__ std::uint64_t block_rank() {
    return blockIdx.x + (gridDim.x * (blockIdx.y + std::uint64_t{gridDim.y} * blockIdx.z));
  }
  static __device__ std::uint64_t size() { return blocks() * ThreadBlock::size(); }
  static __device__ std::uint64_t thread_rank() {
    return (block_rank() * ThreadBlock::size()) + ThreadBlock::thread_rank();
  }
  static __device__ dim3 group_dim() { return {gridDim.x, gridDim.y, gridDim.z}; }
};

/// Grids of one shape, one on each device, each launched cooperatively.
class MultiGrid {
 public:
  /// `counter` is a zeroed word on which every device can run system-scope atomics.
  __device__ explicit MultiGrid(Ptr<unsigned> counter, unsigned rank = device_rank(), unsigned grids = device_count())
      : counter_(counter), rank_(rank), grids_(grids) {}

  __device__ void sync(Site site = {}) const {
    const bool first = rank_ == 0 && Grid::block_rank() == 0;
    sync_blocks<cuda::thread_scope_system>(counter_, static_cast<unsigned>(grids_ * Grid::blocks()), first, site);
  }

  [[nodiscard]] __device__ std::uint64_t size() const { return grids_ * Grid::size(); }
  [[nodiscard]] __device__ std::uint64_t thread_rank() const { return (rank_ * Grid::size()) + Grid::thread_rank(); }
  [[nodiscard]] __device__ unsigned grid_rank() const { return rank_; }
  [[nodiscard]] __device__ unsigned num_grids() const { return grids_; }

 private:
  Ptr<unsigned> counter_;
  unsigned rank_;
  unsigned grids_;
};

constexpr unsigned kWarpSize = 32;
constexpr unsigned kFullWarp = 0xffffffffU;

__device__ inline unsigned lanemask_eq() {
  return 1U << lane_id();
}

__device__ inline unsigned lanemask_lt() {
  return lanemask_eq() - 1;
}

/// Some lanes of a warp, the caller among them. Ranks count those lanes from the lowest.
class LaneGroup {
 public:
  __device__ explicit LaneGroup(unsigned mask) : mask_(mask) {}

  [[nodiscard]] __device__ unsigned mask() const { return mask_; }
  [[nodiscard]] __device__ unsigned size() const { return __popc(mask_); }
  [[nodiscard]] __device__ unsigned thread_rank() const { return __popc(mask_ & lanemask_lt()); }
  __device__ void sync() const { __syncwarp(mask_); }

  /// The `value` of the member with this rank.
  template <class T>
  [[nodiscard]] __device__ T shfl(T value, unsigned rank) const {
    unsigned lanes = mask_;
    for (unsigned skipped = 0; skipped < rank; ++skipped) {
      lanes &= lanes - 1;
    }
    return __shfl_sync(mask_, value, __ffs(static_cast<int>(lanes)) - 1);
  }

  /// One bit for each lane, not for each rank.
  [[nodiscard]] __device__ unsigned ballot(bool vote) const { return __ballot_sync(mask_, vote ? 1 : 0); }

 private:
  unsigned mask_;
};

/// The lanes that happen to be here together. It can be any subset of those that take this branch.
__device__ inline LaneGroup coalesced_threads() {
  return LaneGroup(__activemask());
}

/// The caller's aligned run of `Size` lanes.
template <unsigned Size>
__device__ LaneGroup tiled_partition() {
  static_assert(Size >= 1 && Size <= kWarpSize && (Size & (Size - 1)) == 0,
                "a tile is a power of two of up to 32 lanes");
  return LaneGroup(kFullWarp >> (kWarpSize - Size) << (lane_id() / Size * Size));
}

/// Ends the whole launch with an error.
__device__ inline void abort_launch() {
  __trap();
}

}  // namespace gridlock::protocols
