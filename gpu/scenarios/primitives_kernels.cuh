// Tables of what single operations return, so that a card can judge the model's rules one by one.
#pragma once

#include "gridlock/kernel.hpp"

namespace gridlock::scenarios {

/// Appends to one thread's row of a table.
template <class T>
class Row {
 public:
  __device__ Row(Ptr<T> table, unsigned columns) : next_(table + (threadIdx.x * columns)) {}

  template <class Value>
  __device__ void add(Value value) {
    *next_++ = static_cast<T>(value);
  }

 private:
  Ptr<T> next_;
};

constexpr unsigned kAtomicColumns = 32;

template <class Update>
__device__ void try_atomic(Row<unsigned>& row, Ptr<unsigned> cell, unsigned old, Update update) {
  *cell = old;
  update();
  row.add<unsigned>(*cell);
}

/// Each thread tries every atomic on its own pair of edge values, in global and then in shared memory.
extern "C" __global__ void primitive_atomics(unsigned edge_count, Ptr<const unsigned> edges, Ptr<unsigned> cells,
                                             Ptr<unsigned> table) {
  GL_SHARED(unsigned, shared_cells, 1024);
  const unsigned old = edges[threadIdx.x / edge_count];
  const unsigned value = edges[threadIdx.x % edge_count];
  Row<unsigned> row(table, kAtomicColumns);
  for (unsigned space = 0; space < 2; ++space) {
    const Ptr<unsigned> cell = space == 0 ? cells + threadIdx.x : shared_cells + threadIdx.x;
    try_atomic(row, cell, old, [&] { row.add(atomicInc(cell, value)); });
    try_atomic(row, cell, old, [&] { row.add(atomicCAS(cell, value, 77U)); });
    try_atomic(row, cell, old, [&] { atomicDec(cell, value); });
    try_atomic(row, cell, old, [&] { atomicAdd(cell, value); });
    try_atomic(row, cell, old, [&] { atomicSub(cell, value); });
    try_atomic(row, cell, old, [&] { atomicMin(cell, value); });
    try_atomic(row, cell, old, [&] { atomicMax(cell, value); });
    try_atomic(row, cell, old, [&] { atomicMin(pointer_cast<int>(cell), static_cast<int>(value)); });
    try_atomic(row, cell, old, [&] { atomicMax(pointer_cast<int>(cell), static_cast<int>(value)); });
    try_atomic(row, cell, old, [&] { atomicAnd(cell, value); });
    try_atomic(row, cell, old, [&] { atomicOr(cell, value); });
    try_atomic(row, cell, old, [&] { atomicXor(cell, value); });
    try_atomic(row, cell, old, [&] { atomicExch(cell, value); });
    try_atomic(row, cell, old, [&] { atomicAdd(pointer_cast<float>(cell), __uint_as_float(value)); });
  }
}

constexpr unsigned kWarpColumns = 96;

__device__ inline void try_votes(Row<unsigned>& row, unsigned mask, unsigned lane) {
  int all_equal = 0;
  row.add(__ballot_sync(mask, lane % 3 == 0 ? 1 : 0));
  row.add(__all_sync(mask, lane < 24 ? 1 : 0));
  row.add(__any_sync(mask, lane == 31 ? 1 : 0));
  row.add(__uni_sync(mask, lane < 24 ? 1 : 0));
  row.add(__match_any_sync(mask, lane % 4));
  row.add(__match_all_sync(mask, lane / 24, &all_equal));
  row.add(__reduce_add_sync(mask, 0x40000000U + lane));
  row.add(__reduce_min_sync(mask, static_cast<int>(lane) - 5));
  row.add(__reduce_max_sync(mask, lane - 5));
  row.add(__reduce_and_sync(mask, ~(1U << lane)));
  row.add(__reduce_or_sync(mask, 1U << lane));
  row.add(__reduce_xor_sync(mask, lane + 1));
}

/// One warp tries every shuffle at several widths, then votes in full, under disjoint masks, and after some lanes exit.
extern "C" __global__ void primitive_warp(Ptr<unsigned> table) {
  constexpr unsigned kFull = 0xffffffffU;
  constexpr unsigned kSome = 0x00f0f0f0U;
  const unsigned lane = lane_id();
  Row<unsigned> row(table, kWarpColumns);
  for (int width = 32; width > 1; width /= 4) {
    for (int selector = 1; selector < 40; selector += 8) {
      row.add(__shfl_sync(kFull, lane, selector, width));
      row.add(__shfl_up_sync(kFull, lane, selector, width));
      row.add(__shfl_down_sync(kFull, lane, selector, width));
      row.add(__shfl_xor_sync(kFull, lane, selector, width));
    }
  }
  const bool is_among_some = (kSome >> lane & 1) != 0;
  try_votes(row, kFull, lane);
  try_votes(row, is_among_some ? kSome : ~kSome, lane);
  if (is_among_some) try_votes(row, kFull, lane);
}

constexpr unsigned kBarrierColumns = 8;

/// For 100 threads: reductions over a partial warp, two named halves, a hand-over, and a barrier that exits complete.
extern "C" __global__ void primitive_barriers(Ptr<unsigned> table) {
  GL_SHARED(unsigned, handed, 64);
  const unsigned self = threadIdx.x;
  Row<unsigned> row(table, kBarrierColumns);
  row.add(__syncthreads_count(self % 3 == 0 ? 1 : 0));
  row.add(__syncthreads_and(self != 99 ? 1 : 0));
  row.add(__syncthreads_or(self == 99 ? 1 : 0));
  row.add(bar_red_popc(1 + (self / 64), 64, self % 5 == 0));
  row.add(bar_red_and(1 + (self / 64), 64, self < 64));
  row.add(bar_red_or(1 + (self / 64), 64, self == 70));
  if (self < 64) {
    handed[self] = 1000 + self;
    bar_arrive(3, 128);
    row.add(0);
  } else {
    bar_sync(3, 128);
    row.add<unsigned>(handed[self - 64]);
  }
  if (self < 40) row.add(__syncthreads_count(self != 7 ? 1 : 0));
}

constexpr unsigned kMbarrierColumns = 16;

/// One thread counts arrivals, drops and bytes, and looks at the phase after each.
extern "C" __global__ void primitive_mbarrier(Ptr<unsigned> table) {
  GL_SHARED(std::uint64_t, barrier, 1);
  Row<unsigned> row(table, kMbarrierColumns);
  mbarrier_init(barrier, 10);
  row.add(mbarrier_test_wait_parity(barrier, 0));
  row.add(mbarrier_test_wait_parity(barrier, 1));
  row.add(mbarrier_pending_count(mbarrier_arrive_no_complete(barrier, 3)));
  mbarrier_arrive_drop(barrier, 4);
  const std::uint64_t first = mbarrier_arrive_no_complete(barrier, 2);
  row.add(mbarrier_pending_count(first));
  row.add(mbarrier_test_wait(barrier, first));
  mbarrier_arrive(barrier);
  row.add(mbarrier_test_wait(barrier, first));

  row.add(mbarrier_pending_count(mbarrier_arrive_no_complete(barrier, 5)));
  const std::uint64_t second = mbarrier_arrive_expect_tx(barrier, 64);
  row.add(mbarrier_test_wait(barrier, second));
  mbarrier_complete_tx(barrier, 48);
  row.add(mbarrier_test_wait(barrier, second));
  mbarrier_complete_tx(barrier, 16);
  row.add(mbarrier_test_wait(barrier, second));

  mbarrier_complete_tx(barrier, 32);
  row.add(mbarrier_pending_count(mbarrier_arrive_no_complete(barrier, 5)));
  row.add(mbarrier_test_wait_parity(barrier, 0));
  mbarrier_expect_tx(barrier, 32);
  row.add(mbarrier_test_wait_parity(barrier, 0));
  mbarrier_arrive(barrier);
  row.add(mbarrier_test_wait_parity(barrier, 0));

  mbarrier_inval(barrier);
  mbarrier_init(barrier, 2);
  row.add(mbarrier_test_wait_parity(barrier, 0));
  mbarrier_arrive(barrier, 2);
  row.add(mbarrier_test_wait_parity(barrier, 0));
}

}  // namespace gridlock::scenarios
