// What the checks of the host share.
#pragma once

#include <sys/mman.h>

#include <vector>

#include "checks.cuh"

constexpr int kCount = 64;
constexpr int kBytes = kCount * sizeof(int);

__global__ void number(int* out) {
  out[threadIdx.x] = static_cast<int>(threadIdx.x) + 1;
}

__global__ void add_up(const int* in, int* sum) {
  atomicAdd(sum, in[threadIdx.x]);
}

inline bool is_faulty() {
  return argument_is(0, "faulty");
}

inline int* pinned(std::size_t bytes = kBytes) {
  int* memory = nullptr;
  OK(cudaMallocHost(&memory, bytes));
  std::memset(memory, 0, bytes);
  return memory;
}

inline int* on_device(std::size_t bytes = kBytes) {
  int* memory = nullptr;
  OK(cudaMalloc(&memory, bytes));
  OK(cudaMemset(memory, 0, bytes));
  OK(cudaDeviceSynchronize());
  return memory;
}

/// Of the kind that the second argument names. Registered memory shares its first and last page with other objects.
inline int* shared_memory(std::size_t bytes = kBytes) {
  int* memory = nullptr;
  if (argument_is(1, "managed")) {
    OK(cudaMallocManaged(&memory, bytes));
  } else if (argument_is(1, "registered")) {
    memory = static_cast<int*>(std::malloc(bytes));
    OK(cudaHostRegister(memory, bytes, cudaHostRegisterMapped));
  } else {
    return pinned(bytes);
  }
  std::memset(memory, 0, bytes);
  return memory;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}
