// Ranks, lane masks and grid-wide barriers.
#pragma once

#include "gridlock/protocols/groups.cuh"

namespace gridlock::scenarios {

using protocols::Grid;
using protocols::ThreadBlock;

constexpr unsigned kRankColumns = 8;

/// Ten bits for each dimension.
__host__ __device__ inline unsigned packed(dim3 index) {
  return index.x + (index.y << 10) + (index.z << 20);
}

extern "C" __global__ void group_ranks(Ptr<unsigned> table) {
  const Ptr<unsigned> row = table + (Grid::thread_rank() * kRankColumns);
  row[0] = ThreadBlock::thread_rank();
  row[1] = ThreadBlock::size();
  row[2] = packed(ThreadBlock::thread_index());
  row[3] = packed(ThreadBlock::group_index());
  row[4] = packed(ThreadBlock::group_dim());
  row[5] = packed(Grid::group_dim());
  row[6] = static_cast<unsigned>(Grid::size());
  row[7] = lane_id();
}

__host__ __device__ inline bool takes_ticket(unsigned rank) {
  return rank % 3 != 0;
}

/// Some threads take tickets, with one atomic for each group of lanes that happen to come together.
extern "C" __global__ void group_lane_masks(Ptr<unsigned> lanes, Ptr<unsigned> issued, Ptr<unsigned> groups,
                                            Ptr<unsigned> tickets) {
  const unsigned self = threadIdx.x;
  const protocols::LaneGroup tile = protocols::tiled_partition<8>();
  const Ptr<unsigned> row = lanes + (4 * self);
  row[0] = protocols::lanemask_eq();
  row[1] = protocols::lanemask_lt();
  row[2] = tile.ballot(takes_ticket(self));
  row[3] = tile.shfl(self, 0);
  if (!takes_ticket(self)) return;

  const protocols::LaneGroup active = protocols::coalesced_threads();
  unsigned first = 0;
  if (active.thread_rank() == 0) first = atomicAdd(issued, active.size());
  tickets[self] = active.shfl(first, 0) + active.thread_rank();
  groups[self] = active.mask();
}

/// Each round, every thread takes the value of the thread `distance` ranks on, plus one.
template <class Group>
__device__ void pass_along(const Group& group, std::uint64_t distance, unsigned rounds, Ptr<unsigned> values) {
  const std::uint64_t self = group.thread_rank();
  values[self] = static_cast<unsigned>(self);
  for (unsigned round = 0; round < rounds; ++round) {
    group.sync();
    const unsigned value = values[(self + distance) % group.size()];
    group.sync();
    values[self] = value + 1;
  }
}

enum class GridFault : unsigned char { none, one_block_skips, one_thread_aborts };

extern "C" __global__ void __launch_bounds__(1024, 2)
    group_grid_sync(GridFault fault, unsigned rounds, Ptr<unsigned> values) {
  if (fault == GridFault::one_block_skips && Grid::block_rank() == Grid::blocks() - 1) return;
  if (fault == GridFault::one_thread_aborts && Grid::thread_rank() == Grid::size() - 1) protocols::abort_launch();
  pass_along(Grid{}, ThreadBlock::size(), rounds, values);
}

extern "C" __global__ void group_multi_grid(unsigned rounds, Ptr<unsigned> arrivals, Ptr<unsigned> values) {
  pass_along(protocols::MultiGrid(arrivals), Grid::size(), rounds, values);
}

}  // namespace gridlock::scenarios
