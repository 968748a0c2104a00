// Each kind of memory, and each way to copy.
#pragma once

#include "ordering.cuh"

static __constant__ int factors[2] = {2, 3};
static __device__ int products[2];
static __managed__ int managed_total = 100;

static __global__ void multiply(int by) {
  products[threadIdx.x] = factors[threadIdx.x] * by;
}

static __global__ void add_to_total(int amount) {
  managed_total += amount;
}

static cudaMemoryType type_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, pointer));
  return attributes.type;
}

CHECK(page_locked_memory) {
  int* pinned = nullptr;
  int* mapped = nullptr;
  OK(cudaHostAlloc(&pinned, sizeof *pinned, cudaHostAllocMapped));
  OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
  *pinned = 4;
  increment<<<1, 1>>>(mapped);
  OK(cudaDeviceSynchronize());
  EXPECT(*pinned == 5 && type_of(pinned) == cudaMemoryTypeHost);

  static int own = 0;
  for (int round = 1; round <= 2; ++round) {
    OK(cudaHostRegister(&own, sizeof own, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&mapped, &own, 0));
    increment<<<1, 1>>>(mapped);
    OK(cudaHostUnregister(&own));
    EXPECT(own == round && type_of(&own) == cudaMemoryTypeUnregistered);
  }
  OK(cudaMemcpy(&own, pinned, sizeof own, cudaMemcpyDefault));
  EXPECT(own == 5);
  OK(cudaFreeHost(pinned));
}

CHECK(managed_memory) {
  managed_total += 10;
  add_to_total<<<1, 1>>>(1);
  OK(cudaDeviceSynchronize());
  EXPECT(managed_total == 111);

  int* word = nullptr;
  OK(cudaMallocManaged(&word, sizeof *word));
  OK(cudaMemset(word, 1, sizeof *word));
  OK(cudaDeviceSynchronize());
  EXPECT(*word == 0x01010101 && type_of(word) == cudaMemoryTypeManaged);
  OK(cudaMemPrefetchAsync(word, sizeof *word, {cudaMemLocationTypeDevice, 0}, 0));
  OK(cudaMemcpyFromSymbol(word, managed_total, sizeof *word));
  increment<<<1, 1>>>(word);
  OK(cudaDeviceSynchronize());
  EXPECT(*word == 112);
  OK(cudaFree(word));
}

CHECK(stream_ordered_memory) {
  cudaStream_t stream = nullptr;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  int* word = nullptr;
  OK(cudaMallocAsync(&word, sizeof *word, stream));
  int value = 4;
  OK(cudaMemcpyAsync(word, &value, sizeof value, cudaMemcpyHostToDevice, stream));
  value = -1;
  increment<<<1, 1, 0, stream>>>(word);
  OK(cudaMemcpyAsync(&value, word, sizeof value, cudaMemcpyDeviceToHost, stream));
  EXPECT(value == 5);
  increment<<<1, 1, 0, stream>>>(word);
  OK(cudaFreeAsync(word, stream));
  OK(cudaStreamSynchronize(stream));
}

CHECK(symbols) {
  const int factor = 5;
  OK(cudaMemcpyToSymbol(factors, &factor, sizeof factor, sizeof factor));
  multiply<<<1, 2>>>(10);
  int results[2] = {};
  OK(cudaMemcpyFromSymbolAsync(results, products, sizeof results));
  EXPECT(results[0] == 20 && results[1] == 50);

  void* address = nullptr;
  size_t bytes = 0;
  OK(cudaGetSymbolAddress(&address, products));
  OK(cudaGetSymbolSize(&bytes, products));
  increment<<<1, 1>>>(static_cast<int*>(address));
  EXPECT(bytes == sizeof results && read_word(static_cast<int*>(address)) == 21);
}

CHECK(rows_and_slices) {
  char* rows = nullptr;
  size_t pitch = 0;
  OK(cudaMallocPitch(&rows, &pitch, 4, 3));
  OK(cudaMemset2D(rows, pitch, '.', 4, 3));
  OK(cudaMemcpy2DAsync(rows + pitch + 1, pitch, "ab-cd-", 3, 2, 2, cudaMemcpyHostToDevice));
  increment<<<1, 1>>>(reinterpret_cast<int*>(rows));
  char text[13] = {};
  OK(cudaMemcpy2D(text, 4, rows, pitch, 4, 3, cudaMemcpyDeviceToHost));
  EXPECT(std::strcmp(text, "/....ab..cd.") == 0);

  cudaPitchedPtr box{};
  OK(cudaMalloc3D(&box, {3, 2, 2}));
  OK(cudaMemset3D(box, '.', {3, 2, 2}));
  char corner[] = "wxyz";
  const cudaMemcpy3DParms in{
      .srcPtr = {corner, 2, 2, 1}, .dstPos = {1, 1, 0}, .dstPtr = box, .extent = {2, 1, 2}, .kind = cudaMemcpyDefault};
  const cudaMemcpy3DParms out{.srcPtr = box, .dstPtr = {text, 3, 3, 2}, .extent = {3, 2, 2}, .kind = cudaMemcpyDefault};
  OK(cudaMemcpy3D(&in));
  OK(cudaMemcpy3D(&out));
  EXPECT(std::strcmp(text, "....wx....yz") == 0);
}

CHECK(reset) {
  size_t at_first = 0;
  size_t now = 0;
  OK(cudaMemGetInfo(&at_first, nullptr));
  int* const word = new_word();
  OK(cudaMemGetInfo(&now, nullptr));
  EXPECT(now < at_first);
  OK(cudaDeviceReset());
  OK(cudaMemGetInfo(&now, nullptr));
  EXPECT(now == at_first && cudaFree(word) == cudaErrorInvalidValue);
  store_in_own_default_stream(new_word());
}
