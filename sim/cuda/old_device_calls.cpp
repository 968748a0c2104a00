// The old names of the calls that act on a whole device. CUDA 13 has dropped them.
#include <cuda_runtime_api.h>

#if CUDART_VERSION < 13000

cudaError_t cudaThreadExit() {
  return cudaDeviceReset();
}

cudaError_t cudaThreadSynchronize() {
  return cudaDeviceSynchronize();
}

cudaError_t cudaThreadSetLimit(cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}

cudaError_t cudaThreadGetLimit(size_t* value, cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}

cudaError_t cudaThreadSetCacheConfig(cudaFuncCache cache) {
  return cudaDeviceSetCacheConfig(cache);
}

cudaError_t cudaThreadGetCacheConfig(cudaFuncCache* cache) {
  return cudaDeviceGetCacheConfig(cache);
}

#endif
