#include <algorithm>
#include <gridlock/cuda.hpp>
#include <gridlock/gtest.hpp>
#include <gridlock/rapidcheck.hpp>
#include <numeric>
#include <vector>

#include "primitives.cuh"

using Values = std::vector<int>;

/// A copy of a vector on the device.
template <class T>
class OnDevice {
 public:
  explicit OnDevice(const std::vector<T>& values) : count_(values.size()) {
    cudaMalloc(&data_, count_ * sizeof(T));
    cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice);
  }
  ~OnDevice() { cudaFree(data_); }

  operator T*() const { return data_; }

  std::vector<T> read() const {
    std::vector<T> values(count_);
    cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost);
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t count_;
};

Values draw_values(std::size_t count) {
  return *rc::gen::container<Values>(count, rc::gen::inRange(-1000, 1000)).as("values");
}

Values rotated(Values values, unsigned steps) {
  std::rotate(values.begin(), values.begin() + steps % values.size(), values.end());
  return values;
}

__global__ void rotate_grid(int* values, unsigned* arrivals) {
  const unsigned own = blockIdx.x * blockDim.x + threadIdx.x;
  const int next = values[(own + 1) % (gridDim.x * blockDim.x)];
  grid_barrier(arrivals);
  values[own] = next;
}

RC_GTEST_PROP(GridBarrier, SeparatesReadsFromWrites, ()) {
  const gridlock::Launch launch = *gridlock::gen::launch({.max_threads = 64, .max_blocks = 4, .dimensions = 1});
  const Values values = draw_values(launch.grid.x * launch.block.x);
  const auto body = [&] {
    const OnDevice on_device(values);
    rotate_grid<<<launch.grid.x, launch.block.x>>>(on_device, OnDevice<unsigned>({0}));
    return on_device.read() == rotated(values, 1);
  };
  GL_RC_ASSERT_CLEAN(gridlock::check_cuda(body, *gridlock::gen::search()));
}

__global__ void rotate_block(int* values, unsigned steps) {
  __shared__ int slots[2][96];
  __shared__ Mbarrier filled;
  if (threadIdx.x == 0) filled.init(blockDim.x);
  __syncthreads();
  int value = values[threadIdx.x];
  for (unsigned step = 0; step < steps; ++step) {
    slots[step % 2][threadIdx.x] = value;
    filled.arrive();
    filled.wait(step);
    value = slots[step % 2][(threadIdx.x + 1) % blockDim.x];
  }
  values[threadIdx.x] = value;
}

gridlock::Report check_block_rotation(const Values& values, unsigned steps, const gridlock::Options& options) {
  const auto body = [&] {
    const OnDevice on_device(values);
    rotate_block<<<1, values.size()>>>(on_device, steps);
    return on_device.read() == rotated(values, steps);
  };
  return gridlock::check_cuda(body, options);
}

RC_GTEST_PROP(Mbarrier, ServesAnyNumberOfPhases, ()) {
  const Values values = draw_values((*gridlock::gen::launch({.max_threads = 96, .dimensions = 1})).block.x);
  GL_RC_ASSERT_CLEAN(check_block_rotation(values, *rc::gen::inRange(0U, 5U), *gridlock::gen::search()));
}

TEST(Mbarrier, IsProvedForThreeThreads) {
  EXPECT_THAT(check_block_rotation({1, 2, 3}, 3, {.exhaustive = true}), gridlock::IsProved());
}

__global__ void add_up(const int* values, int* total) {
  const int sum = warp_sum(values[threadIdx.x]);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, sum);
}

gridlock::Report check_sum(const Values& values) {
  return gridlock::check_cuda([&] {
    const OnDevice<int> total({0});
    add_up<<<1, values.size()>>>(OnDevice(values), total);
    return total.read()[0] == std::reduce(values.begin(), values.end());
  });
}

RC_GTEST_PROP(WarpSum, AddsUpWholeWarps, ()) {
  const gridlock::Launch launch = *gridlock::gen::launch({.max_threads = 128, .dimensions = 1, .x_multiple = 32});
  GL_RC_ASSERT_CLEAN(check_sum(draw_values(launch.block.x)));
}

TEST(WarpSum, NeedsWholeWarps) {
  EXPECT_THAT(check_sum(Values(40, 1)), gridlock::HasFinding("shuffle-from-missing-lane"));
}
