#include "histogram.hpp"

namespace {

constexpr unsigned kThreads = 64;

__global__ void count(const unsigned* values, unsigned size, unsigned* bins) {
  __shared__ unsigned block_bins[kBins];
  if (threadIdx.x < kBins) block_bins[threadIdx.x] = 0;
  __syncthreads();
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < size) atomicAdd(&block_bins[values[index] % kBins], 1);
  __syncthreads();  // Remove this barrier to see a report.
  if (threadIdx.x < kBins) atomicAdd(&bins[threadIdx.x], block_bins[threadIdx.x]);
}

}  // namespace

std::vector<unsigned> histogram(const std::vector<unsigned>& values) {
  const unsigned size = values.size();
  unsigned* device_values = nullptr;
  unsigned* device_bins = nullptr;
  cudaMalloc(&device_values, size * sizeof(unsigned));
  cudaMalloc(&device_bins, kBins * sizeof(unsigned));
  cudaMemcpy(device_values, values.data(), size * sizeof(unsigned), cudaMemcpyHostToDevice);
  cudaMemset(device_bins, 0, kBins * sizeof(unsigned));
  count<<<(size + kThreads - 1) / kThreads, kThreads>>>(device_values, size, device_bins);
  std::vector<unsigned> bins(kBins);
  cudaMemcpy(bins.data(), device_bins, kBins * sizeof(unsigned), cudaMemcpyDeviceToHost);
  cudaFree(device_values);
  cudaFree(device_bins);
  return bins;
}
