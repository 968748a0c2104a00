// Atomics on one word, each after a fence, so that each releases what its thread knows.
// Usage: atomics [threads] [each]
#include <cstdlib>

constexpr int kThreads = 250;

__global__ void count(int* total, int each) {
  for (int turn = 0; turn < each; ++turn) {
    __threadfence();
    atomicAdd(total, 1);
  }
}

int main(int argc, char** argv) {
  const int threads = argc > 1 ? std::atoi(argv[1]) : 100000;
  const int each = argc > 2 ? std::atoi(argv[2]) : 1;
  int* total = nullptr;
  cudaMalloc(&total, sizeof(int));
  cudaMemset(total, 0, sizeof(int));
  count<<<threads / kThreads, kThreads>>>(total, each);
  int counted = 0;
  cudaMemcpy(&counted, total, sizeof counted, cudaMemcpyDeviceToHost);
  return counted != threads * each;
}
