// The ways in which libcu++ and cooperative groups copy asynchronously. Each kernel reverses tiles of its input.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda.h>

#include <cuda/barrier>
#include <cuda/pipeline>
#include <numeric>

#include "kernel_checks.cuh"

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace copy_idioms {

constexpr int kTile = 64;
constexpr int kTiles = 4;
constexpr int kTileBytes = kTile * sizeof(int);

__device__ inline void write_reversed(int* out, const int* tile) {
  out[threadIdx.x] = tile[kTile - 1 - threadIdx.x];
}

__global__ void by_group(int* out, const int* in) {
  __shared__ int tile[kTile];
  const auto block = cooperative_groups::this_thread_block();
  for (int start = 0; start < kTiles * kTile; start += kTile) {
    cooperative_groups::memcpy_async(block, tile, in + start, sizeof tile);
    cooperative_groups::wait(block);
    write_reversed(out + start, tile);
    block.sync();
  }
}

/// With an alignment of 16 it is a bulk copy, and with 4 each thread's `cp.async`.
template <int kAlignment>
__global__ void by_barrier(int* out, const int* in) {
  __shared__ alignas(16) int tiles[kTiles][kTile];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, kTile);
  block.sync();
  for (int index = 0; index < kTiles; ++index) {
    cuda::memcpy_async(block, tiles[index], in + index * kTile, cuda::aligned_size_t<kAlignment>(kTileBytes), barrier);
    barrier.arrive_and_wait();
    write_reversed(out + index * kTile, tiles[index]);
  }
}

__global__ void by_pipeline(int* out, const int* in) {
  __shared__ int stages[2][kTile];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int used = 0, fetched = 0; used < kTiles; ++used) {
    for (; fetched < kTiles && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + fetched * kTile, kTileBytes, pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    write_reversed(out + used * kTile, stages[used % 2]);
    pipeline.consumer_release();
  }
}

__constant__ CUtensorMap constant_map;

__global__ void by_constant_map(int* out, const int*) {
  __shared__ alignas(128) int tiles[kTiles][kTile];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) {
    init(&barrier, 1);
    cuda::device::experimental::cp_async_bulk_tensor_2d_global_to_shared(tiles, &constant_map, 0, 0, barrier);
    barrier.wait(cuda::device::barrier_arrive_tx(barrier, 1, sizeof tiles));
  }
  __syncthreads();
  for (int index = 0; index < kTiles; ++index)
    write_reversed(out + index * kTile, tiles[index]);
}

}  // namespace copy_idioms

CHECK(library_copies) {
  using namespace copy_idioms;
  std::vector<int> numbers(kTiles * kTile);
  std::iota(numbers.begin(), numbers.end(), 0);
  int* in = zeroed(kTiles * kTile);
  OK(cudaMemcpy(in, numbers.data(), kTiles * kTileBytes, cudaMemcpyHostToDevice));
  for (int& number : numbers)
    number ^= kTile - 1;

  void* encode = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault));
  const cuuint64_t sizes[] = {kTile, kTiles}, strides[] = {kTileBytes};
  const cuuint32_t box[] = {kTile, kTiles}, steps[] = {1, 1};
  CUtensorMap map;
  EXPECT(reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, nullptr,
                                                                     sizes, strides, box, steps, {}, {}, {},
                                                                     {}) == CUDA_SUCCESS);
  EXPECT(cuTensorMapReplaceAddress(&map, in) == CUDA_SUCCESS);
  OK(cudaMemcpyToSymbol(constant_map, &map, sizeof map));

  for (const auto kernel : {by_group, by_barrier<4>, by_barrier<16>, by_pipeline, by_constant_map}) {
    int* out = zeroed(kTiles * kTile);
    kernel<<<1, kTile>>>(out, in);
    EXPECT(fetched(out, kTiles * kTile) == numbers);
  }
}

static __global__ void add_one(int* words) {
  ++words[threadIdx.x];
}

CHECK(driver_fills) {
  int* words = zeroed(3);
  const auto address = reinterpret_cast<CUdeviceptr>(words);
  EXPECT(cuMemsetD32Async(address, 0x01020304, 3, nullptr) == CUDA_SUCCESS);
  EXPECT(cuMemsetD16Async(address + 4, 0x0506, 3, nullptr) == CUDA_SUCCESS);
  EXPECT(cuMemsetD8Async(address + 7, 7, 2, nullptr) == CUDA_SUCCESS);
  EXPECT(cuMemsetD32Async(address + 2, 0, 1, nullptr) == CUDA_ERROR_INVALID_VALUE);
  add_one<<<1, 3>>>(words);
  EXPECT(fetched(words, 3) == std::vector{0x01020305, 0x07060507, 0x01020508});
}

CHECK(refused_tensor_map) {
  const cuuint64_t sizes[] = {10, 4}, strides[] = {40};
  const cuuint32_t box[] = {4, 4}, steps[] = {1, 1};
  CUtensorMap map;
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, zeroed(40), sizes, strides, box, steps, {}, {}, {},
                         {});
}

CHECK(lacking_driver_function) {
  cuTensorMapEncodeIm2col({}, {}, 0, {}, {}, {}, {}, {}, 0, 0, {}, {}, {}, {}, {});
}

CHECK(lacking_entry_point) {
  void* encode = nullptr;
  OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeIm2col", &encode, 12000, cudaEnableDefault));
  reinterpret_cast<decltype(&cuTensorMapEncodeIm2col)>(encode)({}, {}, 0, {}, {}, {}, {}, {}, 0, 0, {}, {}, {}, {}, {});
}
