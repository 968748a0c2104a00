// Pipelines of asynchronous copies within one block.
#pragma once

#include "gridlock/protocols/mbarrier.cuh"

namespace gridlock::scenarios {

enum class CopyFault : unsigned char {
  none,
  wait_count,
  stage_reused,
  plain_arrival,
  no_proxy_fence,
  store_not_awaited
};

/// A ring of stages on cp.async's groups. Each thread copies one word of a tile, and reads its neighbour's.
extern "C" __global__ void copies_ring(CopyFault fault, unsigned stages, unsigned tiles, Ptr<const unsigned> input,
                                       Ptr<unsigned> output) {
  const Ptr<unsigned> ring = dynamic_shared<unsigned>();
  const unsigned self = threadIdx.x;
  const unsigned words = blockDim.x;
  const unsigned ahead = stages - 1;
  for (unsigned next = 0; next < tiles + ahead; ++next) {
    if (next < tiles) __pipeline_memcpy_async(ring + (next % stages * words) + self, input + (next * words) + self, 4);
    __pipeline_commit();  // An empty group counts, so the wait is the same to the end.
    if (next < ahead) continue;
    const unsigned tile = next - ahead;
    __pipeline_wait_prior(fault == CopyFault::wait_count ? stages : ahead);
    __syncthreads();
    output[(tile * words) + self] = ring[(tile % stages * words) + ((self + 1) % words)];
    if (fault != CopyFault::stage_reused) __syncthreads();
  }
  __pipeline_wait_prior(0);  // Even with a fault, no copy outlives the block.
}

/// The same exchange through one stage, with an mbarrier that the copies arrive on, in each of the two ways in turn.
extern "C" __global__ void copies_arrival(CopyFault fault, unsigned tiles, Ptr<const unsigned> input,
                                          Ptr<unsigned> output) {
  GL_SHARED(std::uint64_t, landed, 1);
  const Ptr<unsigned> stage = dynamic_shared<unsigned>();
  const protocols::Mbarrier barrier(landed);
  const unsigned self = threadIdx.x;
  const unsigned words = blockDim.x;
  if (self == 0) barrier.init(words);
  for (unsigned tile = 0; tile < tiles; ++tile) {
    __syncthreads();
    __pipeline_memcpy_async(stage + self, input + (tile * words) + self, 4);
    if (tile % 2 == 0) {
      cp_async_mbarrier_arrive_noinc(landed);
    } else {
      if (fault != CopyFault::plain_arrival) __pipeline_arrive_on(landed);
      barrier.arrive();
    }
    barrier.wait_parity(tile % 2);
    output[(tile * words) + self] = stage[(self + 1) % words];
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);  // Even with a fault, no copy outlives the block.
}

constexpr unsigned kMaxCopyStages = 8;

/// Bulk loads fill one ring, the threads reverse each tile into another, and bulk stores drain that. A tile has four
/// words for each thread.
extern "C" __global__ void copies_load_store(CopyFault fault, unsigned stages, unsigned tiles,
                                             Ptr<const unsigned> input, Ptr<unsigned> output) {
  GL_SHARED(std::uint64_t, full, kMaxCopyStages);
  const unsigned words = 4 * blockDim.x;
  const Ptr<unsigned> loaded = dynamic_shared<unsigned>();
  const Ptr<unsigned> results = loaded + (stages * words);
  const bool leads = threadIdx.x == 0;
  const auto load = [&](unsigned tile) {
    if (tile >= tiles) return;
    const protocols::Mbarrier is_full(full + (tile % stages));
    is_full.arrive_expect_tx(4 * words);
    cp_async_bulk(loaded + (tile % stages * words), input + (tile * words), 4 * words, is_full.word());
  };
  for (unsigned stage = 0; leads && stage < stages; ++stage) {
    mbarrier_init(full + stage, 1);
    load(stage);
  }

  for (unsigned tile = 0; tile < tiles; ++tile) {
    const unsigned first = tile % stages * words;
    if (leads && fault != CopyFault::store_not_awaited) cp_async_bulk_wait_group_read(stages - 1);
    __syncthreads();
    protocols::Mbarrier(full + (tile % stages)).wait_parity(tile / stages % 2);
    for (unsigned word = threadIdx.x; word < words; word += blockDim.x) {
      results[first + word] = loaded[first + words - 1 - word];
    }
    if (fault != CopyFault::no_proxy_fence) fence_proxy_async_shared();
    __syncthreads();
    if (!leads) continue;
    cp_async_bulk_to_global(output + (tile * words), results + first, 4 * words);
    cp_async_bulk_commit_group();
    load(tile + stages);
  }
  if (leads) cp_async_bulk_wait_group_read(0);
}

constexpr unsigned kCopyWordsRows = 19;

/// One thread puts `input`, which has two rows of 16 bytes, through each form of copy. Each fills a row of `rows`.
extern "C" __global__ void copies_words(Ptr<const uint4> input, Ptr<uint4> rows) {
  GL_SHARED(uint4, staged, 3);
  GL_SHARED(std::uint64_t, landed, 1);
  const Ptr<unsigned> words = pointer_cast<unsigned>(staged);
  __pipeline_memcpy_async(staged, input, 16);
  __pipeline_memcpy_async(staged + 1, input, 16, 5);
  __pipeline_memcpy_async(words + 8, input, 8, 1);
  __pipeline_memcpy_async(words + 10, input, 4);
  __pipeline_memcpy_async(words + 11, input, 4, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  for (unsigned row = 0; row < 16; ++row) {
    rows[row] = uint4(input[1]);
  }
  fence_proxy_async_global();
  fence_proxy_async_shared();

  cp_reduce_async_bulk_to_global<Reduction::add>(pointer_cast<unsigned>(rows), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::add>(pointer_cast<std::uint64_t>(rows + 1), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::add>(pointer_cast<float>(rows + 2), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::add>(pointer_cast<double>(rows + 3), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::min>(pointer_cast<int>(rows + 4), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::min>(pointer_cast<unsigned>(rows + 5), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::min>(pointer_cast<std::uint64_t>(rows + 6), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::max>(pointer_cast<int>(rows + 7), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::max>(pointer_cast<unsigned>(rows + 8), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::max>(pointer_cast<std::int64_t>(rows + 9), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::inc>(pointer_cast<unsigned>(rows + 10), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::dec>(pointer_cast<unsigned>(rows + 11), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::bit_and>(pointer_cast<unsigned>(rows + 12), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::bit_or>(pointer_cast<unsigned>(rows + 13), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::bit_xor>(pointer_cast<unsigned>(rows + 14), staged, 16);
  cp_reduce_async_bulk_to_global<Reduction::bit_xor>(pointer_cast<std::uint64_t>(rows + 15), staged, 16);
  cp_async_bulk_to_global(rows + 16, staged + 1, 32);
  cp_async_bulk_commit_group();
  cp_async_bulk_wait_group(0);

  // After the full wait, what was stored can be loaded back.
  const protocols::Mbarrier barrier(landed);
  barrier.init();
  barrier.arrive_expect_tx(16);
  cp_async_bulk(staged, rows, 16, landed);
  barrier.wait_parity(0);
  rows[kCopyWordsRows - 1] = uint4(staged[0]);
}

}  // namespace gridlock::scenarios
