#include <gridlock/kernel.hpp>
using namespace gridlock;

__global__ void pipeline(Ptr<const int> tiles, Ptr<int> sums) {
  GL_SHARED(int, stage, 8);
  GL_SHARED(std::uint64_t, full, 1);
  GL_SHARED(std::uint64_t, empty, 1);
  if (threadIdx.x == 0) mbarrier_init(full, 1);
  if (threadIdx.x == 0) mbarrier_init(empty, 1);
  __syncthreads();
  for (int tile = 0; tile < 2; ++tile) {
    if (threadIdx.x == 0) {
      mbarrier_arrive_expect_tx(full, 16);
      cp_async_bulk(stage, tiles + 8 * tile, 16, full);
      cp_async_bulk(stage + 4, tiles + 8 * tile + 4, 16, full);
      while (!mbarrier_test_wait_parity(empty, tile % 2)) {
      }
      fence_proxy_async();
    } else {
      while (!mbarrier_test_wait_parity(full, tile % 2)) {
      }
      mbarrier_arrive(empty);
      sums[tile] = stage[0] + stage[7];
    }
  }
}
