// Sums a block's values with HIP's own spellings. With the argument `race`, the warps' sums are read with no barrier.
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

constexpr int kThreads = 64;

template <class Value, int kWarps>
__global__ void block_sum(const __half* in, Value* total, bool has_barrier) {
  HIP_DYNAMIC_SHARED(int, of_warp)
  Value sum = __half2float(in[hipThreadIdx_x]);
  for (int offset = warpSize / 2; offset > 0; offset /= 2) {
    sum += __shfl_down(sum, offset);
  }
  const int lanes = __popcll(__ballot(1));
  if (__lane_id() == 0) of_warp[hipThreadIdx_x / lanes] = sum;
  if (has_barrier) __syncthreads();
  if (hipThreadIdx_x < kWarps) atomicAdd(total, of_warp[hipThreadIdx_x]);
}

int main(int count, char** /*arguments*/) {
  __half* in = nullptr;
  int* total = nullptr;
  hipHostMalloc(&in, kThreads * sizeof *in);
  hipMalloc(&total, sizeof *total);
  hipMemset(total, 0, sizeof *total);
  for (int index = 0; index < kThreads; ++index) {
    in[index] = __float2half(2);
  }
  hipLaunchKernelGGL(HIP_KERNEL_NAME(block_sum<int, 2>), dim3(1), dim3(kThreads), 2 * sizeof(int), 0, in, total, count == 1);
  int sum = 0;
  hipMemcpyDtoH(&sum, total, sizeof sum);
  return hipGetLastError() == hipSuccess && sum == 2 * kThreads ? 0 : 1;
}
