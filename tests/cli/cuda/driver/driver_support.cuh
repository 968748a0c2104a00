// A module, and the steps that every program of the driver API begins with.
#pragma once

#include <cuda.h>

#include "checks.cuh"

#define DONE(...) EXPECT(static_cast<int>(__VA_ARGS__) == 0)
#define VALUE(...) std::printf("%s: %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

constexpr size_t kGranule = 2 << 20;

constexpr char kAdder[] = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .align 4 .u32 table[3] = {7, 8, 9};
.visible .entry add(.param .u32 amount, .param .u64 data) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd0, [data];
  ld.param.u32 %r0, [amount];
  mov.u32 %r1, %tid.x;
  mad.wide.u32 %rd1, %r1, 4, %rd0;
  ld.u32 %r2, [%rd1];
  add.u32 %r2, %r2, %r0;
  st.u32 [%rd1], %r2;
  ret;
}
)";

static CUcontext start_driver(CUdevice device = 0) {
  CUcontext context = nullptr;
  DONE(cuInit(0));
  DONE(cuDevicePrimaryCtxRetain(&context, device));
  DONE(cuCtxSetCurrent(context));
  return context;
}

static CUcontext new_context() {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  DONE(cuCtxCreate(&context, nullptr, 0, 0));
#else
  DONE(cuCtxCreate(&context, 0, 0));
#endif
  return context;
}

static CUfunction load_adder() {
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  DONE(cuModuleLoadData(&module, kAdder));
  DONE(cuModuleGetFunction(&add, module, "add"));
  return add;
}

static CUresult launch_adder(CUfunction add, CUdeviceptr data, unsigned amount, CUstream stream = nullptr) {
  void* arguments[] = {&amount, &data};
  return cuLaunchKernel(add, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr);
}

static CUdeviceptr new_words(unsigned value) {
  CUdeviceptr words = 0;
  DONE(cuMemAlloc(&words, 32 * sizeof value));
  DONE(cuMemsetD32(words, value, 32));
  return words;
}

static unsigned word_at(CUdeviceptr address) {
  unsigned word = 0;
  DONE(cuMemcpyDtoH(&word, address, sizeof word));
  return word;
}

static CUmemAllocationProp on_first_device() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  return properties;
}

static CUresult allow_access(CUdeviceptr start, size_t bytes) {
  const CUmemAccessDesc access{on_first_device().location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  return cuMemSetAccess(start, bytes, &access, 1);
}
