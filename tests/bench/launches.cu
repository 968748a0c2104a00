// Many small launches, in turn on two streams that wait for each other.
// Usage: launches [count]
#include <cstdlib>

constexpr int kThreads = 64;

__global__ void increment(int* values) {
  ++values[threadIdx.x];
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? std::atoi(argv[1]) : 1000;
  int* values = nullptr;
  cudaMalloc(&values, kThreads * sizeof(int));
  cudaMemset(values, 0, kThreads * sizeof(int));
  cudaStream_t streams[2];
  cudaEvent_t done;
  cudaStreamCreate(&streams[0]);
  cudaStreamCreate(&streams[1]);
  cudaEventCreate(&done);
  for (int launch = 0; launch < count; ++launch) {
    cudaStreamWaitEvent(streams[launch % 2], done);
    increment<<<1, kThreads, 0, streams[launch % 2]>>>(values);
    cudaEventRecord(done, streams[launch % 2]);
  }
  int first = 0;
  cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost);
  return first != count;
}
