// Phases, bulk copies and a pipeline, on mbarriers.
#pragma once

#include "gridlock/protocols/mbarrier.cuh"

namespace gridlock::scenarios {

enum class PhaseFault : unsigned char { none, stale_parity, lapped, init_not_published, use_after_inval };

/// A ring of threads passes values, one phase a pass. The last thread is a monitor that only follows the phases.
/// After each wait, `parities` records which parity counts as over: bit 0 for parity 0, bit 1 for parity 1.
extern "C" __global__ void mbarrier_phases(PhaseFault fault, bool on_tokens, unsigned phases, Ptr<unsigned> parities,
                                           Ptr<unsigned> received) {
  GL_SHARED(std::uint64_t, phase_barrier, 1);
  GL_SHARED(unsigned, boards, 2 * 1024);
  const protocols::Mbarrier barrier(phase_barrier);
  const unsigned self = threadIdx.x;
  const unsigned ring = blockDim.x - 1;
  const bool monitor_arrives = fault != PhaseFault::lapped;
  if (self == 0) barrier.init(monitor_arrives ? ring + 1 : ring);
  if (fault != PhaseFault::init_not_published) __syncthreads();

  for (unsigned phase = 0; phase < phases; ++phase) {
    const Ptr<unsigned> board = boards + (phase % 2 * ring);
    const unsigned entry = (phase * blockDim.x) + self;
    if (self < ring) board[self] = entry + 1;
    const std::uint64_t token = self < ring || monitor_arrives ? barrier.arrive() : 0;
    if (on_tokens) {
      barrier.wait(token);
    } else {
      barrier.wait_parity(fault == PhaseFault::stale_parity ? 0 : phase % 2);
    }
    if (self == ring) continue;
    received[entry] = board[(self + 1) % ring];
    const unsigned even_is_over = mbarrier_test_wait_parity(phase_barrier, 0) ? 1 : 0;
    const unsigned odd_is_over = mbarrier_test_wait_parity(phase_barrier, 1) ? 2 : 0;
    parities[entry] = even_is_over | odd_is_over;
  }

  __syncthreads();
  if (self == 0) barrier.inval();
  __syncthreads();
  if (fault == PhaseFault::use_after_inval && self == 1) barrier.arrive();
}

/// Each phase is completed by a bulk copy of one tile, which has four words for each thread.
extern "C" __global__ void mbarrier_transactions(unsigned surplus_bytes, unsigned tiles, Ptr<const unsigned> input,
                                                 Ptr<unsigned> sums) {
  GL_SHARED(std::uint64_t, tile_barrier, 1);
  const Ptr<unsigned> tile = dynamic_shared<unsigned>();
  const protocols::Mbarrier barrier(tile_barrier);
  const unsigned words = 4 * blockDim.x;
  if (threadIdx.x == 0) barrier.init();
  __syncthreads();

  for (unsigned index = 0; index < tiles; ++index) {
    if (threadIdx.x == 0) {
      barrier.arrive_expect_tx((4 * words) + surplus_bytes);
      cp_async_bulk(tile, input + (index * words), 4 * words, tile_barrier);
    }
    barrier.wait_parity(index % 2);
    unsigned sum = 0;
    for (unsigned word = threadIdx.x; word < words; word += blockDim.x) {
      sum += tile[word];
    }
    sums[(index * blockDim.x) + threadIdx.x] = sum;
    fence_proxy_async();
    __syncthreads();
  }
}

constexpr unsigned kMaxStages = 8;

/// The last thread fills a ring of stages with bulk copies, and the others add each tile up as above.
extern "C" __global__ void mbarrier_pipeline(unsigned stages, unsigned tiles, Ptr<const unsigned> input,
                                             Ptr<unsigned> sums) {
  GL_SHARED(std::uint64_t, full, kMaxStages);
  GL_SHARED(std::uint64_t, empty, kMaxStages);
  const unsigned consumers = blockDim.x - 1;
  const unsigned words = 4 * consumers;
  const bool is_producer = threadIdx.x == consumers;
  for (unsigned stage = 0; is_producer && stage < stages; ++stage) {
    protocols::Mbarrier(full + stage).init();
    protocols::Mbarrier(empty + stage).init(consumers);
  }
  __syncthreads();

  for (unsigned index = 0; index < tiles; ++index) {
    const unsigned stage = index % stages;
    const unsigned parity = index / stages % 2;
    const protocols::Mbarrier is_full(full + stage);
    const protocols::Mbarrier is_empty(empty + stage);
    const Ptr<unsigned> tile = dynamic_shared<unsigned>() + (stage * words);
    if (is_producer) {
      is_empty.wait_parity(parity ^ 1);  // Parity 1 passes on a fresh barrier, so the first lap does not wait.
      is_full.arrive_expect_tx(4 * words);
      cp_async_bulk(tile, input + (index * words), 4 * words, is_full.word());
      continue;
    }
    is_full.wait_parity(parity);
    unsigned sum = 0;
    for (unsigned word = threadIdx.x; word < words; word += consumers) {
      sum += tile[word];
    }
    sums[(index * consumers) + threadIdx.x] = sum;
    fence_proxy_async();
    is_empty.arrive();
  }
}

}  // namespace gridlock::scenarios
