// HIP's host API, on CUDA's. docs/guides/hip.md says what a check of HIP source means.
#pragma once

#include <cuda_runtime.h>

#include "detail/names.h"

#ifndef __HIP_PLATFORM_NVIDIA__
#define __HIP_PLATFORM_NVIDIA__ 1
#endif

#define HIP_SYMBOL(symbol) symbol

using hipDeviceptr_t = void*;

// By this call, the report says under which rules the source was checked. NVIDIA's runtime has no such function.
extern "C" __attribute__((weak)) void __cudaNoteHipSource();

__attribute__((constructor)) static void gridlock_note_hip_source() {
  if (__cudaNoteHipSource != nullptr) __cudaNoteHipSource();
}

// gridlock names the caller's line, and not a line of this system header.

inline hipError_t hipInit(unsigned /*flags*/) {
  return cudaFree(nullptr);
}

template <class Element>
hipError_t hipHostMalloc(Element** pointer, size_t bytes, unsigned flags = hipHostMallocDefault) {
  return cudaHostAlloc(reinterpret_cast<void**>(pointer), bytes, flags);
}

inline hipError_t hipMemcpyWithStream(void* to, const void* from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  const hipError_t error = cudaMemcpyAsync(to, from, bytes, kind, stream);
  return error != hipSuccess ? error : cudaStreamSynchronize(stream);
}

#define hipMemcpyHtoD(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice)
#define hipMemcpyDtoH(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost)
#define hipMemcpyDtoD(to, from, bytes) cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice)
#define hipMemcpyHtoDAsync(to, from, bytes, stream) cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream)
#define hipMemcpyDtoHAsync(to, from, bytes, stream) cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream)
#define hipMemcpyDtoDAsync(to, from, bytes, stream) cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream)

// CUDA 13 takes a location where HIP takes a device's number.
#if CUDART_VERSION >= 13000
inline cudaMemLocation gridlock_hip_location(int device) {
  return {device == hipCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

inline hipError_t hipMemPrefetchAsync(const void* pointer, size_t bytes, int device, hipStream_t stream = nullptr) {
  return cudaMemPrefetchAsync(pointer, bytes, gridlock_hip_location(device), 0, stream);
}

inline hipError_t hipMemAdvise(const void* pointer, size_t bytes, hipMemoryAdvise advice, int device) {
  return cudaMemAdvise(pointer, bytes, advice, gridlock_hip_location(device));
}

#define hipGraphAddDependencies(graph, from, to, count) cudaGraphAddDependencies(graph, from, to, nullptr, count)
#else
#define hipMemPrefetchAsync cudaMemPrefetchAsync
#define hipMemAdvise cudaMemAdvise
#define hipGraphAddDependencies cudaGraphAddDependencies
#endif
