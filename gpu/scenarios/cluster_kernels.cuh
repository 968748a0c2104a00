// Blocks of a cluster that use one another's shared memory.
#pragma once

#include "gridlock/kernel.hpp"

namespace gridlock::scenarios {

enum class ClusterFault : unsigned char { none, not_started, left_early, relaxed_barrier, local_release, no_wait };

/// Once this returns, every block has started, and the barriers that it has initialised can be used.
__device__ __forceinline__ void publish_mbarriers() {
  fence_mbarrier_init();
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
}

__device__ __forceinline__ void wait_in_cluster(Ptr<std::uint64_t> barrier, unsigned parity, Site site = {}) {
  while (!mbarrier_try_wait_parity(barrier, parity, MbarrierScope::cluster, site)) {
  }
}

__device__ __forceinline__ unsigned rank_after(unsigned steps) {
  return (__clusterRelativeBlockRank() + steps) % __clusterSizeInBlocks();
}

/// Each thread writes its number to the next block, and then reads its neighbour's number from there.
extern "C" __global__ void cluster_exchange(ClusterFault fault, Ptr<unsigned> output) {
  const Ptr<unsigned> inbox = map_shared_rank(dynamic_shared<unsigned>(), rank_after(1));
  const unsigned self = threadIdx.x;
  const unsigned number = (blockIdx.x * blockDim.x) + self;
  if (fault != ClusterFault::not_started) {
    __cluster_barrier_arrive_relaxed();
    __cluster_barrier_wait();
  }
  inbox[self] = number;
  if (fault == ClusterFault::relaxed_barrier) {
    __cluster_barrier_arrive_relaxed();
  } else {
    __cluster_barrier_arrive();
  }
  __cluster_barrier_wait();
  output[number] = inbox[(self + 1) % blockDim.x];
  if (fault == ClusterFault::left_early) return;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}

/// Each thread sends its number to the next block with st.async, and reads what the block before has sent.
extern "C" __global__ void cluster_st_async(ClusterFault fault, Ptr<unsigned> output) {
  GL_SHARED(std::uint64_t, received, 1);
  const Ptr<unsigned> inbox = dynamic_shared<unsigned>();
  const unsigned self = threadIdx.x;
  const unsigned number = (blockIdx.x * blockDim.x) + self;
  if (self == 0) mbarrier_init(received, 1);
  publish_mbarriers();
  if (self == 0) mbarrier_arrive_expect_tx(received, 4 * blockDim.x);
  st_async(map_shared_rank(inbox + self, rank_after(1)), number, map_shared_rank(received, rank_after(1)));
  if (fault != ClusterFault::no_wait) wait_in_cluster(received, 0);
  output[number] = inbox[self];
  wait_in_cluster(received, 0);
}

constexpr unsigned kMaxMulticastStages = 8;

/// Each block's last thread loads one slice of every tile for the whole cluster, and the other threads add the tile
/// up. A slice has four words for each of those. A stage is free once the consumers of all blocks have said so.
extern "C" __global__ void cluster_multicast(ClusterFault fault, unsigned stages, unsigned tiles,
                                             Ptr<const unsigned> input, Ptr<unsigned> sums) {
  GL_SHARED(std::uint64_t, full, kMaxMulticastStages);
  GL_SHARED(std::uint64_t, empty, kMaxMulticastStages);
  const unsigned blocks = __clusterSizeInBlocks();
  const unsigned consumers = blockDim.x - 1;
  const unsigned slice_words = 4 * consumers;
  const unsigned words = blocks * slice_words;
  const unsigned blocks_told = fault == ClusterFault::local_release ? 1 : blocks;
  const bool is_producer = threadIdx.x == consumers;
  for (unsigned stage = 0; is_producer && stage < stages; ++stage) {
    mbarrier_init(full + stage, 1);
    mbarrier_init(empty + stage, blocks_told * consumers);
  }
  publish_mbarriers();

  for (unsigned index = 0; index < tiles; ++index) {
    const unsigned stage = index % stages;
    const unsigned parity = index / stages % 2;
    const Ptr<unsigned> tile = dynamic_shared<unsigned>() + (stage * words);
    if (is_producer) {
      const unsigned slice = __clusterRelativeBlockRank() * slice_words;
      wait_in_cluster(empty + stage, parity ^ 1);
      mbarrier_arrive_expect_tx(full + stage, 4 * words);
      cp_async_bulk_multicast(tile + slice, input + (index * words) + slice, 4 * slice_words, full + stage,
                              (1U << blocks) - 1);
      continue;
    }
    wait_in_cluster(full + stage, parity);
    unsigned sum = 0;
    for (unsigned word = threadIdx.x; word < words; word += consumers) {
      sum += tile[word];
    }
    sums[(((blockIdx.x * tiles) + index) * consumers) + threadIdx.x] = sum;
    fence_proxy_async();
    for (unsigned block = 0; block < blocks_told; ++block) {
      mbarrier_arrive_remote(map_shared_rank(empty + stage, rank_after(block)));
    }
  }
  __cluster_barrier_arrive();  // No block leaves while another may still arrive on its barriers.
  __cluster_barrier_wait();
}

constexpr unsigned kClusterWordsRows = 9;

/// A block's one thread writes its place in four rows of 16 bytes, and in five more what the block before sends it.
extern "C" __global__ void cluster_words(Ptr<uint4> output) {
  GL_SHARED(uint4, outbox, 1);
  GL_SHARED(uint4, inbox, 5);
  GL_SHARED(std::uint64_t, received, 1);
  const unsigned block = blockIdx.x + (gridDim.x * (blockIdx.y + (gridDim.y * blockIdx.z)));
  const Ptr<uint4> rows = output + (kClusterWordsRows * block);
  const auto row_of = [](dim3 place, unsigned last) { return make_uint4(place.x, place.y, place.z, last); };
  rows[0] = row_of(__clusterDim(), __clusterSizeInBlocks());
  rows[1] = row_of(__clusterRelativeBlockIdx(), __clusterRelativeBlockRank());
  rows[2] = row_of(__clusterIdx(), block);
  rows[3] = row_of(__clusterGridDimInClusters(), 0);

  const uint4 own = make_uint4(block, ~block, 7, block << 8);
  outbox[0] = own;
  for (unsigned row = 0; row < 5; ++row) {
    inbox[row] = own;
  }
  mbarrier_init(received, 2);
  fence_proxy_async();
  __cluster_barrier_arrive();
  __cluster_barrier_wait();

  const Ptr<uint4> peer = map_shared_rank(inbox, rank_after(1));
  const Ptr<std::uint64_t> barrier = map_shared_rank(received, rank_after(1));
  mbarrier_arrive_expect_tx_remote(barrier, (4 * 16) + 12, MbarrierScope::relaxed_cluster);
  cp_async_bulk_to_peer(peer, outbox, 16, barrier);
  cp_reduce_async_bulk_to_peer<Reduction::max>(pointer_cast<int>(peer + 1), outbox, 16, barrier);
  st_async(peer + 2, own, barrier);
  st_async(pointer_cast<std::uint64_t>(peer + 3), std::uint64_t{block} << 33, barrier);
  red_async<Reduction::add>(pointer_cast<std::uint64_t>(peer + 3) + 1, ~std::uint64_t{0}, barrier);
  const Ptr<unsigned> last_row = pointer_cast<unsigned>(peer + 4);
  red_async<Reduction::bit_xor>(last_row, block, barrier);
  red_async<Reduction::min>(last_row + 1, block, barrier);
  red_async<Reduction::inc>(last_row + 2, block, barrier);
  last_row[3] = block;
  __threadfence_cluster();
  mbarrier_arrive_remote(barrier, 1, MbarrierScope::relaxed_cluster);

  while (!mbarrier_test_wait_parity(received, 0, MbarrierScope::relaxed_cluster)) {
  }
  __threadfence_cluster();
  for (unsigned row = 0; row < 5; ++row) {
    rows[4 + row] = uint4(inbox[row]);
  }
  __cluster_barrier_arrive();  // Its own copies have read `outbox` once the next block has got this far.
  __cluster_barrier_wait();
}

}  // namespace gridlock::scenarios
