// HIP's kernel language and host API, on CUDA's. docs/guides/hip.md says what a check of HIP source means.
#pragma once

// gridlock compiles a C++ file again when it sees this message.
#ifndef __CUDACC__
#error "HIP source must be compiled as CUDA: give nvcc -x cu"
#endif

#include <assert.h>
#include <stdint.h>
#include <stdio.h>

#include "detail/scoped_atomics.h"
#include "detail/warp.h"
#include "hip_runtime_api.h"

#ifndef __HIPCC__
#define __HIPCC__ 1
#endif

#ifdef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#endif

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
  kernel<<<grid, block, shared_bytes, stream>>>(__VA_ARGS__)

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

#define unsafeAtomicAdd atomicAdd
#define safeAtomicAdd atomicAdd
