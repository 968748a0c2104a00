// Prints "ok", after doing what its argument names. Only under some schedules does `last_writer` leave 0.
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void last_writer(unsigned* result) {
  atomicExch(result, blockIdx.x);
}

__global__ void racing(unsigned* result) {
  *result += blockIdx.x + 1;
}

__global__ void stuck(volatile unsigned* result) {
  while (*result == 0) {
  }
}

int main(int count, char** words) {
  const std::string way = count > 1 ? words[1] : "";
  if (way == "idle") return 0;
  unsigned* result = nullptr;
  cudaMalloc(&result, sizeof *result);
  cudaMemset(result, 0, sizeof *result);
  if (way == "race") racing<<<2, 1>>>(result);
  if (way == "hang") stuck<<<1, 1>>>(result);
  if (way == "alone") racing<<<1, 1>>>(result);
  if (way != "alone") last_writer<<<2, 1>>>(result);
  unsigned last = 0;
  cudaMemcpy(&last, result, sizeof last, cudaMemcpyDeviceToHost);
  if (way == "crash" && last == 0) std::abort();
  if (way == "exit" && last == 0) {
    std::puts("the first block came last");
    return 7;
  }
  if (way == "read") {
    unsigned bytes = 0;
    while (std::getchar() != EOF)
      ++bytes;
    if (bytes != 200000) return 1;
  }
  std::puts("ok");
}
