// Prints what the runtime answers. tests/data/runtime_answers.h100.txt holds what a card printed.
#pragma once

#include <initializer_list>

#include "checks.cuh"
#include "status.cuh"

static __device__ int table[4];

static __global__ void empty() {}
static __global__ void opted_in() {}
static __global__ void __launch_bounds__(128) bounded() {}

static __global__ void tiled(int* result) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (result != nullptr) *result = tile[5];
}

// So many values are live that registers limit its occupancy.
template <int Registers>
static __global__ void __maxnreg__(Registers) heavy(volatile float* data) {
  float values[160];
#pragma unroll
  for (int index = 0; index < 160; ++index) {
    values[index] = data[index];
  }
#pragma unroll
  for (int index = 0; index < 160; ++index) {
    data[index] = values[159 - index];
  }
}

template <class Kernel>
static int occupancy(Kernel kernel, int threads, int shared_bytes = 0) {
  int blocks = -1;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes));
  return blocks;
}

template <class Kernel>
static cudaFuncAttributes attributes_of(Kernel kernel) {
  cudaFuncAttributes attributes{};
  OK(cudaFuncGetAttributes(&attributes, kernel));
  return attributes;
}

static void print_device() {
  cudaDeviceProp device{};
  OK(cudaGetDeviceProperties(&device, 0));
  std::printf("%s, sm_%d%d\n", device.name, device.major, device.minor);
  VALUE(device.multiProcessorCount);
  VALUE(device.warpSize);
  VALUE(device.maxThreadsPerBlock);
  VALUE(device.maxThreadsPerMultiProcessor);
  VALUE(device.maxBlocksPerMultiProcessor);
  VALUE(device.regsPerBlock);
  VALUE(device.regsPerMultiprocessor);
  VALUE(device.sharedMemPerBlock);
  VALUE(device.sharedMemPerBlockOptin);
  VALUE(device.sharedMemPerMultiprocessor);
  VALUE(device.reservedSharedMemPerBlock);
  VALUE(device.totalConstMem);
  VALUE(device.l2CacheSize);
  VALUE(device.cooperativeLaunch);
  VALUE(device.clusterLaunch);
  VALUE(device.concurrentKernels);
  VALUE(device.asyncEngineCount);
  VALUE(device.computePreemptionSupported);
  VALUE(device.hostNativeAtomicSupported);
  for (const int axis : {0, 1, 2}) {
    std::printf("axis %d: %d threads, %d blocks\n", axis, device.maxThreadsDim[axis], device.maxGridSize[axis]);
  }
  size_t limit = 0;
  STATUS(cudaSetDevice(1));
  STATUS(cudaGetDevice(nullptr));
  STATUS(cudaDeviceEnablePeerAccess(0, 0));
  STATUS(cudaDeviceDisablePeerAccess(0));
  STATUS(cudaDeviceGetLimit(&limit, cudaLimitDevRuntimeSyncDepth));
  std::printf("%s, %s\n", cudaGetErrorName(cudaErrorIllegalAddress), cudaGetErrorName(static_cast<cudaError_t>(1000)));
}

static void print_occupancy() {
  for (const int threads : {1, 32, 64, 65, 96, 128, 256, 512, 768, 1024, 1025}) {
    std::printf("occupancy of %d threads: %d\n", threads, occupancy(empty, threads));
  }
  STATUS(cudaFuncSetAttribute(opted_in, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449));
  STATUS(cudaFuncSetAttribute(opted_in, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448));
  for (const int bytes : {6272, 6273, 16384, 49152, 115712, 115713, 232448}) {
    std::printf("occupancy with %d bytes: %d\n", bytes, occupancy(opted_in, 32, bytes));
  }
  for (const auto kernel : {heavy<40>, heavy<64>, heavy<128>}) {
    const cudaFuncAttributes attributes = attributes_of(kernel);
    std::printf("%d registers: at most %d threads; occupancy %d %d %d %d\n", attributes.numRegs,
                attributes.maxThreadsPerBlock, occupancy(kernel, 32), occupancy(kernel, 96), occupancy(kernel, 256),
                occupancy(kernel, 1024));
  }
  size_t bytes = 0;
  OK(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, empty, 8, 64));
  VALUE(bytes);
  VALUE(occupancy(empty, 32, 49153));
  VALUE(occupancy(tiled, 32, 20000));
  VALUE(attributes_of(bounded).maxThreadsPerBlock);
  VALUE(attributes_of(tiled).sharedSizeBytes);
  VALUE(attributes_of(tiled).maxDynamicSharedSizeBytes);
  VALUE(attributes_of(tiled).ptxVersion);
}

static void print_launches() {
  LAUNCH(empty<<<1, 1025>>>());
  LAUNCH(empty<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(empty<<<1, 0>>>());
  LAUNCH(empty<<<0, 32>>>());
  LAUNCH(empty<<<dim3(1, 65536), 32>>>());
  LAUNCH(empty<<<1, 32, 49152>>>());
  LAUNCH(empty<<<1, 32, 49153>>>());
  LAUNCH(opted_in<<<1, 32, 232448>>>());
  LAUNCH(opted_in<<<1, 32, 232449>>>());
  LAUNCH(tiled<<<1, 32, 45057>>>(nullptr));
  LAUNCH(bounded<<<1, 129>>>());
  LAUNCH(heavy<128><<<1, 1024>>>(nullptr));
  STATUS(cudaLaunchKernel(print_device, 1, 1, nullptr));
  STATUS(cudaLaunchKernel(tiled, 1, 1, nullptr));
  STATUS(cudaLaunchCooperativeKernel(empty, 4224, 32, nullptr));
  STATUS(cudaLaunchCooperativeKernel(empty, 4225, 32, nullptr));
  STATUS(cudaLaunchCooperativeKernel(empty, 1056, 256, nullptr));
  STATUS(cudaLaunchCooperativeKernel(empty, 1057, 256, nullptr));
  STATUS(cudaLaunchCooperativeKernel(empty, 264, 1024, nullptr));
  STATUS(cudaLaunchCooperativeKernel(empty, 265, 1024, nullptr));
}

static void print_copies(char* device, char* pinned, char* pageable) {
  STATUS(cudaMemcpy(device, pageable, 1001, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy(device + 1000, pageable, 4, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy(device, pinned + 900, 200, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy(device, pageable, 4, cudaMemcpyDeviceToHost));
  STATUS(cudaMemcpy(device, pageable, 4, cudaMemcpyDeviceToDevice));
  STATUS(cudaMemcpy(pageable, device, 4, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy(device + 8, device, 4, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy(device, pinned, 4, cudaMemcpyDeviceToHost));
  STATUS(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy(device, pageable, 4, static_cast<cudaMemcpyKind>(7)));
  STATUS(cudaMemcpyPeer(device + 8, 1, device, 0, 4));
  STATUS(cudaMemcpy2D(device, 8, pageable, 16, 16, 2, cudaMemcpyHostToDevice));
  STATUS(cudaMemcpy2D(device, 512, pageable, 16, 16, 3, cudaMemcpyHostToDevice));
  STATUS(cudaMemset(pageable, 0, 4));
  STATUS(cudaMemset2D(device, 8, 0, 16, 2));
  STATUS(cudaMemcpyToSymbol(table, pageable, 17));
  STATUS(cudaMemcpyToSymbol(*pageable, pageable, 4));
  STATUS(cudaMemcpyToSymbol(table, pageable, 4, 0, cudaMemcpyDeviceToHost));
}

static void print_memory() {
  static char pageable[8192];
  char* device = nullptr;
  char* pinned = nullptr;
  size_t pitch = 0;
  STATUS(cudaMalloc(&device, 0));
  STATUS(cudaMalloc(&device, size_t{1} << 40));
  STATUS(cudaMallocPitch(&device, &pitch, 513, 3));
  VALUE(pitch);
  OK(cudaMalloc(&device, 1000));
  OK(cudaMallocHost(&pinned, 1000));
  OK(cudaMemset(device, 0, 1000));
  OK(cudaMemset(pinned, 0, 1000));
  print_copies(device, pinned, pageable);
  STATUS(cudaHostGetDevicePointer(&device, pageable, 0));
  STATUS(cudaHostUnregister(pageable));
  STATUS(cudaHostRegister(pinned, 100, 0));
  STATUS(cudaHostRegister(pageable, 4096, 0));
  STATUS(cudaHostRegister(pageable + 100, 4096, 0));
  STATUS(cudaHostUnregister(pageable + 8));
  STATUS(cudaHostUnregister(pageable));
  OK(cudaMalloc(&device, 1000));
  STATUS(cudaFree(nullptr));
  STATUS(cudaFree(device + 8));
  STATUS(cudaFree(pinned));
  STATUS(cudaFreeHost(device));
  STATUS(cudaFree(device));
  STATUS(cudaFree(device));
  STATUS(cudaMemset(device, 0, 4));
}

static void print_streams_and_events() {
  cudaStream_t stream = nullptr;
  int priority = 0;
  STATUS(cudaStreamCreateWithFlags(&stream, 8));
  OK(cudaStreamCreateWithPriority(&stream, 0, -99));
  OK(cudaStreamGetPriority(stream, &priority));
  VALUE(priority);
  STATUS(cudaStreamQuery(stream));
  STATUS(cudaStreamDestroy(nullptr));

  cudaEvent_t timed = nullptr;
  cudaEvent_t untimed = nullptr;
  float milliseconds = 0;
  STATUS(cudaEventCreateWithFlags(&timed, cudaEventInterprocess));
  OK(cudaEventCreate(&timed));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  STATUS(cudaEventRecord(nullptr));
  STATUS(cudaEventQuery(timed));
  STATUS(cudaEventSynchronize(timed));
  STATUS(cudaStreamWaitEvent(stream, timed));
  STATUS(cudaEventElapsedTime(&milliseconds, timed, timed));
  OK(cudaEventRecord(timed));
  OK(cudaEventRecord(untimed));
  OK(cudaDeviceSynchronize());
  STATUS(cudaEventElapsedTime(&milliseconds, timed, timed));
  STATUS(cudaEventElapsedTime(&milliseconds, timed, untimed));
}

CHECK(answers) {
  print_device();
  print_occupancy();
  print_launches();
  print_memory();
  print_streams_and_events();
}
