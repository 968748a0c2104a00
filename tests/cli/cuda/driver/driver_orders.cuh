// What the driver's calls order, and what they refuse.
#pragma once

#include "driver_support.cuh"

CHECK(streams) {
  start_driver();
  const CUfunction add = load_adder();
  const CUdeviceptr words = new_words(1);
  CUstream first = nullptr;
  CUstream second = nullptr;
  CUevent added = nullptr;
  DONE(cuStreamCreate(&first, CU_STREAM_DEFAULT));
  DONE(cuStreamCreate(&second, CU_STREAM_DEFAULT));
  DONE(cuEventCreate(&added, CU_EVENT_DISABLE_TIMING));
  DONE(launch_adder(add, words, 2, first));
  DONE(cuEventRecord(added, first));
  if (!argument_is(0, "unordered")) DONE(cuStreamWaitEvent(second, added, 0));
  DONE(cuMemsetD32Async(words, 9, 32, second));
  DONE(cuCtxSynchronize());
}

CHECK(per_thread_entry_point) {
  start_driver();
  const CUfunction add = load_adder();
  const CUdeviceptr words = new_words(1);
  CUstream blocking = nullptr;
  void* fill = nullptr;
  DONE(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  DONE(cuGetProcAddress("cuMemsetD32Async", &fill, 12000,
                        argument_is(0, "per_thread") ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, nullptr));
  DONE(launch_adder(add, words, 2, blocking));
  DONE(reinterpret_cast<decltype(&cuMemsetD32Async)>(fill)(words, 9, 32, nullptr));
  DONE(cuCtxSynchronize());
}

CHECK(captured_graph) {
  start_driver();
  const CUfunction add = load_adder();
  const CUdeviceptr words = new_words(1);
  CUstream stream = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  DONE(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  DONE(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  DONE(launch_adder(add, words, 2, stream));
  DONE(cuStreamEndCapture(stream, &graph));
  if (argument_is(0, "loose_node")) {
    CUgraphNode node = nullptr;
    CUcontext context = nullptr;
    const CUDA_MEMSET_NODE_PARAMS fill{words, 0, 3, 4, 32, 1};
    DONE(cuCtxGetCurrent(&context));
    DONE(cuGraphAddMemsetNode(&node, graph, nullptr, 0, &fill, context));
  }
  DONE(cuGraphInstantiateWithFlags(&executable, graph, 0));
  DONE(cuGraphLaunch(executable, stream));
  DONE(cuGraphLaunch(executable, stream));
  EXPECT(word_at(words) == 5 || argument_is(0, "loose_node"));
}

CHECK(linked_by_the_driver) {
  char caller[] = R"(.version 8.0 .target sm_80 .address_size 64
    .extern .func put(.reg .b64 %to);
    .global .u32 own = 1;
    .visible .entry add(.param .u32 amount, .param .u64 data) {
      .reg .b64 %to;
      ld.param.u64 %to, [data];
      call put, (%to);
      ret;
    })";
  char callee[] = R"(.version 8.0 .target sm_80 .address_size 64
    .global .u32 own = 2;
    .visible .func put(.reg .b64 %to) {
      .reg .b32 %value;
      ld.global.u32 %value, [own];
      red.add.u32 [%to], %value;
      ret;
    })";
  start_driver();
  CUlinkState link = nullptr;
  CUmodule module = nullptr;
  CUfunction add = nullptr;
  void* image = nullptr;
  DONE(cuLinkCreate(0, nullptr, nullptr, &link));
  DONE(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, nullptr, nullptr));
  for (int copies = argument_is(0, "twice") ? 2 : !argument_is(0, "alone"); copies > 0; --copies) {
    DONE(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee, sizeof callee, "callee", 0, nullptr, nullptr));
  }
  DONE(cuLinkComplete(link, &image, nullptr));
  DONE(cuModuleLoadData(&module, image));
  DONE(cuLinkDestroy(link));
  DONE(cuModuleGetFunction(&add, module, "add"));
  const CUdeviceptr words = new_words(0);
  DONE(launch_adder(add, words, 0));
  EXPECT(word_at(words) == 64);
}

CHECK(mapped_memory) {
  start_driver();
  const CUfunction add = load_adder();
  const CUmemAllocationProp properties = on_first_device();
  CUdeviceptr range = 0;
  DONE(cuMemAddressReserve(&range, 3 * kGranule, 0, 0, 0));
  for (const size_t offset : {size_t{0}, kGranule}) {
    CUmemGenericAllocationHandle memory = 0;
    DONE(cuMemCreate(&memory, kGranule, &properties, 0));
    DONE(cuMemMap(range + offset, kGranule, 0, memory, 0));
    DONE(cuMemRelease(memory));
  }
  DONE(allow_access(range, 2 * kGranule));
  const CUdeviceptr seam = range + (argument_is(0, "beyond") ? 2 : 1) * kGranule;
  DONE(cuMemsetD32(seam - 64, 1, 16));
  DONE(cuMemsetD32(range + kGranule, 1, 16));
  DONE(cuCtxSynchronize());
  DONE(launch_adder(add, seam - 64, 2));
  if (!argument_is(0, "in_use")) EXPECT(word_at(seam - 4) == 3 && word_at(seam) == 3);
  DONE(cuMemUnmap(range, 2 * kGranule));
}

CHECK(destroyed_context) {
  DONE(cuInit(0));
  const CUcontext first = new_context();
  const CUfunction stale = load_adder();
  const CUdeviceptr old_words = new_words(1);
  DONE(cuCtxDestroy(first));
  new_context();
  const CUdeviceptr words = argument_is(0, "old_memory") ? old_words : new_words(1);
  EXPECT(launch_adder(stale, words, 1) == CUDA_ERROR_INVALID_HANDLE);
  DONE(launch_adder(load_adder(), words, 1));
  DONE(cuCtxSynchronize());
}

CHECK(unloaded_variable) {
  start_driver();
  CUmodule module = nullptr;
  CUdeviceptr table = 0;
  DONE(cuModuleLoadData(&module, kAdder));
  DONE(cuModuleGetGlobal(&table, nullptr, module, "table"));
  DONE(cuMemsetD32Async(table, 1, 3, nullptr));
  DONE(argument_is(1, "reset") ? static_cast<int>(cudaDeviceReset()) : cuModuleUnload(module));
  DONE(cudaDeviceSynchronize());
  if (argument_is(0, "stale")) cuMemsetD32(table, 2, 3);
  DONE(launch_adder(load_adder(), new_words(1), 1));
}

CHECK(two_contexts) {
  start_driver();
  new_words(1);
  if (!argument_is(0, "busy")) DONE(cuCtxSynchronize());
  new_context();
  const CUdeviceptr words = new_words(2);
  DONE(launch_adder(load_adder(), words, 1));
  EXPECT(word_at(words) == 3);
}

static __device__ unsigned on_each_device = 5;
static __managed__ unsigned on_all_devices = 5;

static __global__ void count_in_both() {
  on_all_devices += ++on_each_device;
}

CHECK(two_devices) {
  for (const CUdevice device : {0, 1}) {
    start_driver(device);
    int ordinal = -1;
    OK(cudaGetDevice(&ordinal));
    EXPECT(ordinal == device);
    count_in_both<<<1, 1>>>();
    DONE(cuCtxSynchronize());
  }
  EXPECT(on_all_devices == 17);
  CUdevice device = -1;
  OK(cudaSetDevice(0));
  DONE(cuCtxGetDevice(&device));
  EXPECT(device == 0);
}

CHECK(bad_image) {
  struct {
    unsigned magic = 0xba55ed50;
    unsigned short version = 1;
    unsigned short header_bytes = 16;
    unsigned long long entries_bytes = 72;
    unsigned entry[18] = {0x1010001, 64, 8, 0, 8, 0, 0x80000, 80, 0, 0, 0x8000, 0, 0, 0, 100, 0, 1, 2};
  } fatbin;
  if (argument_is(0, "lz4")) fatbin.entry[10] = 0x2000;
  if (argument_is(0, "overrun")) fatbin.entry[4] = 1 << 30;
  if (argument_is(0, "huge")) fatbin.entry[15] = 1;
  CUmodule module = nullptr;
  start_driver();
  cuModuleLoadData(&module, argument_is(0, "cubin") ? static_cast<const void*>("\177ELF") : &fatbin);
}

CHECK(texture) {
  start_driver();
  cuTexObjectDestroy(0);
}
