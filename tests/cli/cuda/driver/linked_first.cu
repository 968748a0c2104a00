// Checks of relocatable device code, with linked_second.cu.
#include "check_main.cuh"
#include "linked.cuh"

static __device__ int own = 1;

static __device__ __noinline__ int own_value() {
  return own;
}

static __global__ void add_own(int* sum) {
  *sum += own_value();
}

__global__ void count_events(bool is_atomic) {
  note_event(is_atomic);
  noter(true);
}

CHECK(calls) {
  count_events<<<2, 32>>>(!argument_is(0, "plain"));
  int count = 0;
  OK(cudaMemcpyFromSymbol(&count, events, sizeof count));
  EXPECT(count == 228 || argument_is(0, "plain"));
}

CHECK(clashing_names) {
  int* sum = nullptr;
  OK(cudaMalloc(&sum, sizeof *sum));
  OK(cudaMemset(sum, 0, sizeof *sum));
  add_own<<<1, argument_is(0, "two_threads") ? 2 : 1>>>(sum);
  add_amount<300><<<1, 1>>>(sum);
  add_from_second_unit(sum);
  int result = 0;
  OK(cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost));
  EXPECT(result == 621);
}

__global__ void mirror(unsigned* words, bool waits) {
  const unsigned long long grid = cudaCGGetIntrinsicHandle(cudaCGScopeGrid);
  unsigned size = 0;
  unsigned rank = 0;
  cudaCGGetSize(&size, nullptr, grid);
  cudaCGGetRank(&rank, nullptr, grid);
  words[rank] = rank;
  if (waits) cudaCGSynchronizeGrid(grid, 0);
  const unsigned opposite = words[size - 1 - rank];
  cudaCGSynchronize(grid, 0);
  words[rank] = opposite;
}

CHECK(old_grid_group) {
  unsigned* words = nullptr;
  bool waits = !argument_is(0, "early");
  void* arguments[] = {&words, &waits};
  OK(cudaMalloc(&words, 256 * sizeof *words));
  OK(cudaMemset(words, 0, 256 * sizeof *words));
  OK(cudaLaunchCooperativeKernel(mirror, dim3(2, 2), dim3(16, 4), arguments));
  unsigned result[256];
  OK(cudaMemcpy(result, words, sizeof result, cudaMemcpyDeviceToHost));
  for (unsigned index = 0; waits && index < 256; ++index) {
    EXPECT(result[index] == 255 - index);
  }
}
