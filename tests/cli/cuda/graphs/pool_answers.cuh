// Prints what the runtime answers about pools, batches of copies, and what start-up code asks.
#pragma once

#include "parts.cuh"

static unsigned long long figure_of(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  unsigned long long value = 0;
  OK(cudaMemPoolGetAttribute(pool, attribute, &value));
  return value;
}

static void print_pools() {
  const cudaStream_t stream = new_stream();
  cudaMemPool_t first = nullptr;
  cudaMemPool_t pool = nullptr;
  cudaMemPool_t current = nullptr;
  cudaMemPoolProps properties{};
  void* block = nullptr;
  unsigned long long value = 1;
  STATUS(cudaDeviceGetDefaultMemPool(&first, 99));
  STATUS(cudaDeviceGetDefaultMemPool(&first, 0));
  STATUS(cudaMemPoolDestroy(first));
  STATUS(cudaMemPoolCreate(&pool, &properties));
  STATUS(cudaMemPoolCreate(&pool, &(properties = pool_on(99))));
  STATUS(cudaMemPoolCreate(&pool, &(properties = pool_on(0))));
  VALUE(figure_of(pool, cudaMemPoolReuseFollowEventDependencies));
  VALUE(figure_of(pool, cudaMemPoolReuseAllowOpportunistic));
  VALUE(figure_of(pool, cudaMemPoolReuseAllowInternalDependencies));
  VALUE(figure_of(pool, cudaMemPoolAttrReleaseThreshold));
  STATUS(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &value));
  STATUS(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &value));
  STATUS(cudaMallocFromPoolAsync(&block, 0, pool, stream));
  STATUS(cudaMallocFromPoolAsync(&block, 1000, pool, stream));
  VALUE(figure_of(pool, cudaMemPoolAttrUsedMemCurrent));
  VALUE(figure_of(pool, cudaMemPoolAttrReservedMemCurrent));
  STATUS(cudaFreeAsync(block, stream));
  VALUE(figure_of(pool, cudaMemPoolAttrUsedMemCurrent));
  VALUE(figure_of(pool, cudaMemPoolAttrReservedMemCurrent));
  STATUS(cudaStreamSynchronize(stream));
  VALUE(figure_of(pool, cudaMemPoolAttrReservedMemCurrent));
  VALUE(figure_of(pool, cudaMemPoolAttrUsedMemHigh));
  VALUE(figure_of(pool, cudaMemPoolAttrReservedMemHigh));
  STATUS(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &(value = 0)));
  VALUE(figure_of(pool, cudaMemPoolAttrUsedMemHigh));
  STATUS(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &(value = ~0ull)));
  STATUS(cudaDeviceSetMemPool(0, pool));
  STATUS(cudaMallocAsync(&block, 40 << 20, stream));
  STATUS(cudaFreeAsync(block, stream));
  STATUS(cudaStreamSynchronize(stream));
  VALUE(figure_of(pool, cudaMemPoolAttrReservedMemCurrent));
  STATUS(cudaMemPoolTrimTo(pool, 0));
  VALUE(figure_of(pool, cudaMemPoolAttrReservedMemCurrent));
  cudaMemAccessFlags flags{};
  cudaMemAccessDesc access{properties.location, cudaMemAccessFlagsProtNone};
  STATUS(cudaMemPoolGetAccess(&flags, pool, &properties.location));
  VALUE(flags);
  STATUS(cudaMemPoolSetAccess(pool, &access, 1));
  STATUS(cudaMemPoolDestroy(pool));
  STATUS(cudaDeviceGetMemPool(&current, 0));
  VALUE(current == first);
  properties.maxSize = 32 << 20;
  STATUS(cudaMemPoolCreate(&pool, &properties));
  STATUS(cudaMallocFromPoolAsync(&block, 33 << 20, pool, stream));
  STATUS(cudaFreeAsync(new_words(), stream));
  STATUS(cudaFreeAsync(nullptr, stream));
}

static void print_batches() {
  const cudaStream_t stream = new_stream();
  int* const words = new_words(4);
  int values[] = {4, 5};
  void* targets[] = {words, words + 1};
  const void* sources[] = {values, values + 1};
  const size_t sizes[] = {4, 4};
  cudaMemcpyAttributes attributes{};
  size_t first = 0;
  STATUS(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderDuringApiCall;
  STATUS(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, nullptr));
  STATUS(cudaMemcpyBatchAsync(targets, sources, sizes, 0, &attributes, &first, 1, stream));
  STATUS(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));
  VALUE(read_word(words + 1));
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  cudaGraph_t graph = nullptr;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  STATUS(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &attributes, &first, 1, stream));
  STATUS(cudaStreamEndCapture(stream, &graph));
}

static void print_start_up() {
  char address[32] = {};
  int value = -1;
  STATUS(cudaDeviceGetPCIBusId(address, sizeof address, 99));
  STATUS(cudaDeviceGetPCIBusId(address, 4, 0));
  STATUS(cudaDeviceGetPCIBusId(address, sizeof address, 0));
  VALUE(std::strlen(address));
  STATUS(cudaDeviceGetByPCIBusId(&value, address));
  VALUE(value);
  STATUS(cudaDeviceGetByPCIBusId(&value, "7777:77:17.0"));
  STATUS(cudaDeviceGetByPCIBusId(&value, "bus"));
  STATUS(cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, 0));
  cudaAsyncCallbackHandle_t callback = nullptr;
  const auto notify = [](cudaAsyncNotificationInfo_t*, void*, cudaAsyncCallbackHandle_t) {};
  STATUS(cudaDeviceRegisterAsyncNotification(0, notify, nullptr, &callback));
  STATUS(cudaDeviceUnregisterAsyncNotification(0, callback));
  STATUS(cudaSetValidDevices(&(value = 99), 1));
  STATUS(cudaSetValidDevices(&(value = 0), 1));
  STATUS(cudaSetValidDevices(nullptr, 0));
  size_t offset = 0;
  size_t bytes = 0;
  STATUS(cudaFuncGetParamInfo(reinterpret_cast<void*>(put), 1, &offset, &bytes));
  VALUE(offset);
  VALUE(bytes);
  STATUS(cudaFuncGetParamInfo(reinterpret_cast<void*>(put), 2, &offset, &bytes));
  cudaFunction_t function = nullptr;
  STATUS(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(put)));

  const cudaStream_t stream = new_stream();
  const cudaStream_t other = new_stream();
  cudaStreamAttrValue attribute{};
  STATUS(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &attribute));
  STATUS(cudaStreamGetAttribute(stream, cudaStreamAttributeMemSyncDomainMap, &attribute));
  VALUE(attribute.memSyncDomainMap.remote);
  STATUS(cudaStreamSetAttribute(stream, cudaLaunchAttributeCooperative, &attribute));
  attribute.priority = -99;
  STATUS(cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &attribute));
  attribute.accessPolicyWindow = {new_words(), 4, 2, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  STATUS(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &attribute));
  attribute.accessPolicyWindow.hitRatio = 1;
  STATUS(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &attribute));
  STATUS(cudaStreamCopyAttributes(other, stream));
  STATUS(cudaStreamGetAttribute(other, cudaStreamAttributeAccessPolicyWindow, &(attribute = {})));
  VALUE(attribute.accessPolicyWindow.num_bytes);
  STATUS(cudaStreamGetPriority(other, &value));
  VALUE(value);
  STATUS(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, new_words(), 4));
}

CHECK(pool_answers) {
  nothing<<<1, 1>>>();
  print_pools();
  print_batches();
  print_start_up();
}
