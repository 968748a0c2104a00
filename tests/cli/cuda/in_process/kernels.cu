#include "kernels.hpp"

__device__ int on_device = 5;
__managed__ int managed = 5;

__global__ void add_one_kernel(int* values) {
  values[threadIdx.x] += 1;
}

__global__ void rotate_kernel(int* values) {
  __shared__ int slots[64];
  slots[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = slots[(threadIdx.x + 1) % blockDim.x];
}

__global__ void wait_kernel(int* flag) {
  while (atomicAdd(flag, 0) == 0) {
  }
}

__global__ void trap_kernel() {
  __trap();
}

__global__ void block_numbers_kernel(int* last) {
  atomicExch(last, blockIdx.x);
}

__global__ void tickets_kernel(int* next) {
  __shared__ int holders[64];
  holders[atomicAdd(next, 1) % blockDim.x] = threadIdx.x;
  __syncthreads();
  if (holders[threadIdx.x] >= blockDim.x) __trap();
}

__global__ void variables_kernel() {
  ++on_device;
  ++managed;
}

void add_one(int* values, unsigned threads, cudaStream_t stream) {
  add_one_kernel<<<1, threads, 0, stream>>>(values);
}

void rotate_without_barrier(int* values, unsigned threads) {
  rotate_kernel<<<1, threads>>>(values);
}

void wait_for_flag(int* flag) {
  wait_kernel<<<1, 1>>>(flag);
}

void trap() {
  trap_kernel<<<1, 1>>>();
}

void store_block_numbers(int* last) {
  block_numbers_kernel<<<2, 1>>>(last);
}

void take_tickets(int* next, unsigned threads) {
  tickets_kernel<<<1, threads>>>(next);
}

void add_one_to_variables() {
  variables_kernel<<<1, 1>>>();
}

int device_variable() {
  int value = 0;
  cudaMemcpyFromSymbol(&value, on_device, sizeof value);
  return value;
}

int managed_variable() {
  return managed;
}
