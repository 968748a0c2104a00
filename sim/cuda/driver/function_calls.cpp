// A kernel's attributes and occupancy.
#include <algorithm>

#include "model/device.hpp"
#include "sim/cuda/driver/launches.hpp"
#include "sim/cuda/driver/on_device.hpp"
#include "sim/cuda/occupancy.hpp"
#include "sim/cuda/registry.hpp"

using namespace gridlock::sim::cuda;

namespace {

int attribute_among(const cudaFuncAttributes& all, std::uint32_t attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return all.maxThreadsPerBlock;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(all.sharedSizeBytes);
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return static_cast<int>(all.constSizeBytes);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(all.localSizeBytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return all.numRegs;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return all.ptxVersion;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return all.binaryVersion;
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: return all.cacheModeCA;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return all.maxDynamicSharedSizeBytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return all.preferredShmemCarveout;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return all.clusterDimMustBeSet;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: return all.requiredClusterWidth;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: return all.requiredClusterHeight;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: return all.requiredClusterDepth;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return all.nonPortableClusterSizeAllowed;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: return all.clusterSchedulingPolicyPreference;
    default: fail(cudaErrorInvalidValue);
  }
}

cudaError_t get_function_attribute(int* value, std::uint32_t attribute, const void* function) {
  cudaFuncAttributes all{};
  if (const cudaError_t error = cudaFuncGetAttributes(&all, function)) return error;
  return prepare([&] { at(value) = attribute_among(all, attribute); });
}

struct BestBlock {
  int threads = 0;
  int blocks_per_multiprocessor = 0;
};

/// The largest of the blocks that keep the most threads resident.
cudaError_t find_best_block(BestBlock& best, const void* function, int most_threads, CUoccupancyB2DSize bytes_for,
                            size_t bytes) {
  constexpr int kWarp = gridlock::model::kWarpSize;
  for (int threads = most_threads; threads > 0; threads = (threads - 1) / kWarp * kWarp) {
    int blocks = 0;
    const size_t shared = bytes_for != nullptr ? bytes_for(threads) : bytes;
    if (const cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, shared))
      return error;
    if (blocks * threads > best.blocks_per_multiprocessor * best.threads) best = {threads, blocks};
  }
  return cudaSuccess;
}

template <class Ask>
cudaError_t ask_about_clusters(const Ask& ask, int* answer, const void* function, const CUlaunchConfig* config) {
  const cudaLaunchConfig_t same = config != nullptr ? runtime_config(*config) : cudaLaunchConfig_t{};
  return ask(answer, function, config != nullptr ? &same : nullptr);
}

}  // namespace

extern "C" {

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return forward(__func__, Needs::initialisation,
                 [&] { return get_function_attribute(value, number_of(attribute), function); });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaFuncSetAttribute(function, counterpart<cudaFuncAttribute>(attribute), value); });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache cache) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaFuncSetCacheConfig(function, counterpart<cudaFuncCache>(cache)); });
}

CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig /*banks*/) {
  return serve_driver(__func__, Needs::initialisation, [&] { kernel_at(function); });
}

CUresult cuFuncLoad(CUfunction function) {
  return serve_driver(__func__, Needs::initialisation, [&] { kernel_at(function); });
}

CUresult cuFuncGetName(const char** name, CUfunction function) {
  return forward(__func__, Needs::initialisation, [&] { return cudaFuncGetName(name, function); });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return forward(__func__, Needs::initialisation, [&] { return cudaFuncGetParamInfo(function, index, offset, bytes); });
}

CUresult cuKernelGetAttribute(int* value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] {
    return on_device(device, [&] { return get_function_attribute(value, number_of(attribute), kernel); });
  });
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] {
    return on_device(device,
                     [&] { return cudaFuncSetAttribute(kernel, counterpart<cudaFuncAttribute>(attribute), value); });
  });
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache cache, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] {
    return on_device(device, [&] { return cudaFuncSetCacheConfig(kernel, counterpart<cudaFuncCache>(cache)); });
  });
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return forward(__func__, Needs::initialisation, [&] { return cudaFuncGetName(name, kernel); });
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t* offset, size_t* bytes) {
  return forward(__func__, Needs::initialisation, [&] { return cudaFuncGetParamInfo(kernel, index, offset, bytes); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads, size_t bytes) {
  return forward(__func__, Needs::context,
                 [&] { return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, bytes); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function, int threads,
                                                              size_t bytes, unsigned /*flags*/) {
  return cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, bytes);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction function, int blocks, int threads) {
  return forward(__func__, Needs::context,
                 [&] { return cudaOccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, threads); });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* blocks, int* threads, CUfunction function, CUoccupancyB2DSize bytes_for,
                                          size_t bytes, int limit) {
  return forward(__func__, Needs::context, [&] {
    int most = 0;
    if (const cudaError_t error = get_function_attribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function))
      return error;
    BestBlock best;
    if (const cudaError_t error =
            find_best_block(best, function, limit > 0 ? std::min(limit, most) : most, bytes_for, bytes))
      return error;
    return prepare([&] {
      require(limit >= 0);
      at(blocks) = best.blocks_per_multiprocessor * static_cast<int>(multiprocessor_count());
      at(threads) = best.threads;
    });
  });
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* blocks, int* threads, CUfunction function,
                                                   CUoccupancyB2DSize bytes_for, size_t bytes, int limit,
                                                   unsigned /*flags*/) {
  return cuOccupancyMaxPotentialBlockSize(blocks, threads, function, bytes_for, bytes, limit);
}

CUresult cuOccupancyMaxActiveClusters(int* clusters, CUfunction function, const CUlaunchConfig* config) {
  return forward(__func__, Needs::context,
                 [&] { return ask_about_clusters(cudaOccupancyMaxActiveClusters, clusters, function, config); });
}

CUresult cuOccupancyMaxPotentialClusterSize(int* blocks, CUfunction function, const CUlaunchConfig* config) {
  return forward(__func__, Needs::context,
                 [&] { return ask_about_clusters(cudaOccupancyMaxPotentialClusterSize, blocks, function, config); });
}

}  // extern "C"
