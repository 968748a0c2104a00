// Prints what the driver answers. tests/data/driver_answers.h100.txt holds what a GPU printed.
#pragma once

#include <thread>

#include "driver_support.cuh"

static void print_result(const char* call, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &text);
  std::printf("%s: %s, %s\n", call, name, text);
}

#define RESULT(...) print_result(#__VA_ARGS__, (__VA_ARGS__))

static CUcontext current() {
  CUcontext context = nullptr;
  DONE(cuCtxGetCurrent(&context));
  return context;
}

static bool is_primary_active() {
  unsigned flags = 0;
  int is_active = 0;
  DONE(cuDevicePrimaryCtxGetState(0, &flags, &is_active));
  return is_active != 0;
}

static void print_contexts() {
  int number = 0;
  CUdeviceptr words = 0;
  CUcontext primary = nullptr;
  RESULT(cuDriverGetVersion(&number));
  RESULT(cuDeviceGetCount(&number));
  RESULT(cuMemAlloc(&words, 4));
  RESULT(cuInit(1));
  RESULT(cuInit(0));
  RESULT(cuDeviceGet(&number, 99));
  RESULT(cuDeviceGet(nullptr, 0));
  RESULT(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  RESULT(cuMemAlloc(&words, 4));
  RESULT(cuCtxSynchronize());
  RESULT(cuCtxGetDevice(&number));
  RESULT(cuCtxPopCurrent(nullptr));
  RESULT(cuCtxPushCurrent(nullptr));
  RESULT(cuCtxSetCurrent(nullptr));
  RESULT(cuDevicePrimaryCtxRelease(0));
  RESULT(cuDevicePrimaryCtxRetain(&primary, 99));
  VALUE(is_primary_active());
  RESULT(cuDevicePrimaryCtxRetain(&primary, 0));
  VALUE(is_primary_active());
  VALUE(current() == nullptr);
  RESULT(cuCtxPushCurrent(primary));
  RESULT(cuCtxDestroy(primary));
  RESULT(cuCtxDestroy(nullptr));
  const CUcontext created = new_context();
  VALUE(current() == created);
  RESULT(cuCtxDestroy(created));
  VALUE(current() == primary);
  RESULT(cuDevicePrimaryCtxRelease(0));
  VALUE(is_primary_active());
  RESULT(cuMemAlloc(&words, 4));
  RESULT(cuCtxSetCurrent(nullptr));
  OK(cudaFree(nullptr));
  VALUE(current() == primary);
  VALUE(is_primary_active());
}

static void print_without_context(CUfunction add, CUdeviceptr words) {
  CUstream stream = nullptr;
  CUevent event = nullptr;
  const CUdeviceptr spare = new_words(0);
  DONE(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  DONE(cuEventCreate(&event, CU_EVENT_DEFAULT));
  std::thread([&] {
    int number = 0;
    VALUE(current() == nullptr);
    RESULT(cuStreamSynchronize(nullptr));
    RESULT(cuStreamSynchronize(stream));
    RESULT(cuEventRecord(event, stream));
    RESULT(cuEventSynchronize(event));
    RESULT(cuMemsetD32(words, 0, 1));
    RESULT(cuMemsetD32Async(words, 0, 1, stream));
    RESULT(launch_adder(add, words, 0));
    RESULT(launch_adder(add, words, 0, stream));
    RESULT(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, add));
    RESULT(cuMemFree(spare));
    RESULT(cuStreamDestroy(stream));
    RESULT(cuEventDestroy(event));
  }).join();
}

static void print_modules() {
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  CUdeviceptr table = 0;
  size_t bytes = 0;
  size_t offset = 0;
  int number = 0;
  int threads = 0;
  RESULT(cuModuleLoad(&module, "no such file"));
  RESULT(cuModuleLoadData(&module, nullptr));
  RESULT(cuModuleLoadData(&module, kAdder));
  RESULT(cuModuleGetFunction(&add, module, "subtract"));
  RESULT(cuModuleGetFunction(&add, nullptr, "add"));
  RESULT(cuModuleGetFunction(&add, module, "add"));
  RESULT(cuModuleGetGlobal(&table, &bytes, module, "chair"));
  RESULT(cuModuleGetGlobal(&table, &bytes, module, "table"));
  VALUE(bytes);
  VALUE(word_at(table + 4));
  RESULT(cuFuncGetParamInfo(add, 2, &offset, &bytes));
  RESULT(cuFuncGetParamInfo(add, 1, &offset, &bytes));
  VALUE(offset + (100 * bytes));
  RESULT(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_PTX_VERSION, add));
  VALUE(number);
  RESULT(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_PTX_VERSION, nullptr));
  RESULT(cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_NUM_REGS, 8));
  RESULT(cuFuncSetAttribute(add, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
  RESULT(cuOccupancyMaxPotentialBlockSize(&number, &threads, add, nullptr, 0, 200));
  VALUE(threads);
  VALUE(number);

  CUdeviceptr words = new_words(1);
  struct {
    unsigned amount;
    CUdeviceptr data;
  } packed{5, words};
  size_t packed_bytes = sizeof packed;
  void* separate[] = {&packed.amount, &packed.data};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &packed_bytes,
                   CU_LAUNCH_PARAM_END};
  RESULT(cuLaunchKernel(add, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra));
  RESULT(cuLaunchKernel(add, 1, 1, 1, 32, 1, 1, 0, nullptr, separate, extra));
  RESULT(cuLaunchKernel(add, 0, 1, 1, 32, 1, 1, 0, nullptr, separate, nullptr));
  RESULT(cuLaunchKernel(add, 1, 1, 1, 2048, 1, 1, 0, nullptr, separate, nullptr));
  RESULT(cuLaunchKernel(add, 1, 1, 1, 32, 1, 1, 1 << 20, nullptr, separate, nullptr));
  RESULT(cuLaunchKernel(nullptr, 1, 1, 1, 32, 1, 1, 0, nullptr, separate, nullptr));
  RESULT(cuLaunchCooperativeKernel(add, 1, 1, 1, 32, 1, 1, 0, nullptr, separate));
  const CUlaunchConfig config{1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, 0};
  RESULT(cuLaunchKernelEx(&config, add, separate, nullptr));
  VALUE(word_at(words));
  VALUE(cudaGetLastError());
  print_without_context(add, words);

  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  RESULT(cuLibraryLoadData(&library, kAdder, nullptr, nullptr, 0, nullptr, nullptr, 0));
  RESULT(cuLibraryGetKernel(&kernel, library, "subtract"));
  RESULT(cuLibraryGetKernel(&kernel, library, "add"));
  RESULT(cuLibraryGetManaged(&table, &bytes, library, "table"));
  RESULT(launch_adder(reinterpret_cast<CUfunction>(kernel), words, 100));
  VALUE(word_at(words));
  RESULT(cuLibraryUnload(library));
  RESULT(cuModuleUnload(module));
  RESULT(cuModuleUnload(nullptr));
}

static void print_memory() {
  CUdeviceptr words = 0;
  CUdeviceptr base = 0;
  size_t bytes = 0;
  unsigned number = 0;
  void* host = nullptr;
  unsigned rows[4][2] = {};
  RESULT(cuMemAlloc(&words, 0));
  RESULT(cuMemAlloc(nullptr, 4));
  RESULT(cuMemAlloc(&words, size_t{1} << 50));
  RESULT(cuMemAllocPitch(&words, &bytes, 16, 4, 3));
  RESULT(cuMemAllocHost(&host, 0));
  RESULT(cuMemFree(0));
  words = new_words(0);
  RESULT(cuMemGetAddressRange(&base, &bytes, words + 8));
  VALUE(base == words && bytes == 128);
  RESULT(cuMemGetAddressRange(&base, &bytes, reinterpret_cast<CUdeviceptr>(rows)));
  RESULT(cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, words));
  VALUE(number);
  RESULT(cuPointerGetAttribute(&host, CU_POINTER_ATTRIBUTE_HOST_POINTER, words));
  RESULT(cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, reinterpret_cast<CUdeviceptr>(rows)));
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  void* answer = &number;
  RESULT(cuPointerGetAttributes(1, &attribute, &answer, reinterpret_cast<CUdeviceptr>(rows)));
  VALUE(number);
  RESULT(cuMemsetD32(words + 2, 1, 1));
  RESULT(cuMemsetD16(words + 2, 0x1234, 1));
  RESULT(cuMemsetD2D32(words + 4, 16, 77, 1, 4));
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = words;
  copy.srcPitch = 16;
  copy.dstMemoryType = CU_MEMORYTYPE_HOST;
  copy.dstHost = rows;
  copy.dstPitch = copy.WidthInBytes = sizeof rows[0];
  copy.Height = 4;
  RESULT(cuMemcpy2D(&copy));
  VALUE(rows[0][0] + rows[3][0] + rows[3][1]);
  copy.srcPitch = 4;
  RESULT(cuMemcpy2D(&copy));
}

static void print_virtual_memory() {
  const CUmemAllocationProp properties = on_first_device();
  CUmemGenericAllocationHandle memory = 0;
  CUdeviceptr range = 0;
  size_t granule = 0;
  unsigned long long access = 9;
  RESULT(cuMemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  VALUE(granule);
  RESULT(cuMemCreate(&memory, 4096, &properties, 0));
  RESULT(cuMemCreate(&memory, 2 * kGranule, &properties, 0));
  RESULT(cuMemAddressReserve(&range, 100, 0, 0, 0));
  RESULT(cuMemAddressReserve(&range, 4 * kGranule, 0, 0, 0));
  RESULT(allow_access(range, 2 * kGranule));
  RESULT(cuMemMap(range + 4096, 2 * kGranule, 0, memory, 0));
  RESULT(cuMemMap(range, kGranule, kGranule, memory, 0));
  RESULT(cuMemMap(range, 2 * kGranule, 0, memory, 0));
  RESULT(cuMemMap(range, 2 * kGranule, 0, memory, 0));
  RESULT(cuMemGetAccess(&access, &properties.location, range));
  VALUE(access);
  RESULT(allow_access(range, 2 * kGranule));
  RESULT(cuMemsetD32(range, 41, 32));
  RESULT(cuCtxSynchronize());
  RESULT(cuMemAddressFree(range, 4 * kGranule));
  RESULT(cuMemUnmap(range, kGranule));
  RESULT(cuMemUnmap(range, 2 * kGranule));
  DONE(cuMemMap(range + (2 * kGranule), 2 * kGranule, 0, memory, 0));
  RESULT(cuMemRelease(memory));
  DONE(allow_access(range + (2 * kGranule), 2 * kGranule));
  VALUE(word_at(range + (2 * kGranule)));
  RESULT(cuMemUnmap(range + (2 * kGranule), 2 * kGranule));
  RESULT(cuMemAddressFree(range, 4 * kGranule));
}

static void print_entry_points() {
  void* address = nullptr;
  CUdriverProcAddressQueryResult status{};
  RESULT(cuGetProcAddress("cuNoSuchFunction", &address, 12000, 0, &status));
  VALUE(status);
  RESULT(cuGetProcAddress("cuLaunchKernelEx", &address, 9000, 0, &status));
  VALUE(status);
  RESULT(cuGetProcAddress("cuMemAlloc", &address, 99000, 0, &status));
  RESULT(cuGetProcAddress("cuMemAlloc", &address, 12000, 0, &status));
  VALUE(status);
  CUdeviceptr words = 0;
  RESULT(reinterpret_cast<decltype(&cuMemAlloc)>(address)(&words, 4));
}

CHECK(driver_answers) {
  print_contexts();
  print_modules();
  print_memory();
  print_virtual_memory();
  print_entry_points();
}
