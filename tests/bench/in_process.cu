// 64 threads take tickets in three rounds. Arguments: calls of check_cuda, and schedules for each. With none, it is an
// ordinary program.
#include <cstdint>
#include <cstdlib>
#include <gridlock/cuda.hpp>

constexpr unsigned kThreads = 64;
constexpr unsigned kRounds = 3;

__global__ void take_tickets(unsigned* next, unsigned* total) {
  __shared__ unsigned holders[kThreads];
  for (unsigned round = 0; round < kRounds; ++round) {
    holders[atomicAdd(next, 1) % kThreads] = threadIdx.x;
    __syncthreads();
    atomicAdd(total, holders[threadIdx.x]);
    __syncthreads();
  }
}

bool adds_up() {
  unsigned* counters = nullptr;
  cudaMalloc(&counters, 2 * sizeof(unsigned));
  cudaMemset(counters, 0, 2 * sizeof(unsigned));
  take_tickets<<<1, kThreads>>>(counters, counters + 1);
  unsigned total = 0;
  cudaMemcpy(&total, counters + 1, sizeof total, cudaMemcpyDeviceToHost);
  cudaFree(counters);
  return total == kRounds * kThreads * (kThreads - 1) / 2;
}

int main(int count, char** arguments) {
  if (count != 3) return adds_up() ? 0 : 1;
  const std::uint64_t schedules = std::atoi(arguments[2]);
  for (std::uint64_t call = std::atoi(arguments[1]); call > 0; --call) {
    const gridlock::Report report = gridlock::check_cuda(adds_up, {.schedules = schedules, .seed = call});
    if (!report.clean() || report.schedules != schedules) return 1;
  }
}
