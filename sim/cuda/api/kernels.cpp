// A kernel's attributes and occupancy.
#include <cuda_runtime_api.h>

#include <algorithm>

#include "sim/cuda/clusters.hpp"
#include "sim/cuda/current_device.hpp"
#include "sim/cuda/occupancy.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/registry.hpp"
#include "sim/cuda/serve.hpp"

using namespace gridlock::sim::cuda;

namespace {

cudaFuncAttributes attributes_of_kernel(const LoadedKernel& kernel) {
  cudaFuncAttributes attributes{};
  attributes.sharedSizeBytes = kernel.facts.static_shared_bytes;
  attributes.constSizeBytes = kernel.constant_bytes;
  attributes.localSizeBytes = kernel.facts.local_bytes;
  attributes.maxThreadsPerBlock = static_cast<int>(max_threads_per_block(kernel));
  attributes.numRegs = static_cast<int>(device().registers(kernel.id));
  attributes.ptxVersion = static_cast<int>(kernel.facts.target);
  attributes.binaryVersion = static_cast<int>(device().limits().compute_capability);
  attributes.maxDynamicSharedSizeBytes = static_cast<int>(max_dynamic_shared_bytes(kernel));
  attributes.preferredShmemCarveout = kernel.settings.carveout;
  attributes.nonPortableClusterSizeAllowed = kernel.settings.allows_large_clusters ? 1 : 0;
  attributes.clusterDimMustBeSet = kernel.facts.cluster.must_be_given ? 1 : 0;
  attributes.clusterSchedulingPolicyPreference = kernel.settings.cluster_policy;
  if (const auto cluster = required_cluster(kernel)) {
    attributes.requiredClusterWidth = static_cast<int>(cluster->x);
    attributes.requiredClusterHeight = static_cast<int>(cluster->y);
    attributes.requiredClusterDepth = static_cast<int>(cluster->z);
  }
  return attributes;
}

void set_cluster_side(const LoadedKernel& kernel, unsigned& side, int value) {
  require(!kernel.facts.cluster.required, cudaErrorNotPermitted);
  require(value >= 0);
  side = value;
}

void set_attribute(const LoadedKernel& kernel, cudaFuncAttribute attribute, int value) {
  switch (attribute) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
      require(value >= 0 && kernel.facts.static_shared_bytes + value <= device().limits().shared_bytes_per_block());
      kernel.settings.max_dynamic_shared_bytes = value;
      return;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
      require(value >= cudaSharedmemCarveoutDefault && value <= cudaSharedmemCarveoutMaxShared);
      kernel.settings.carveout = value;
      return;
    case cudaFuncAttributeNonPortableClusterSizeAllowed: kernel.settings.allows_large_clusters = value != 0; return;
    case cudaFuncAttributeRequiredClusterWidth: return set_cluster_side(kernel, kernel.settings.cluster.x, value);
    case cudaFuncAttributeRequiredClusterHeight: return set_cluster_side(kernel, kernel.settings.cluster.y, value);
    case cudaFuncAttributeRequiredClusterDepth: return set_cluster_side(kernel, kernel.settings.cluster.z, value);
    case cudaFuncAttributeClusterSchedulingPolicyPreference: kernel.settings.cluster_policy = value; return;
    default: fail(cudaErrorInvalidValue);
  }
}

unsigned occupancy_of(const LoadedKernel& kernel, int threads, size_t dynamic_bytes) {
  require(threads > 0);
  return active_blocks_per_multiprocessor(kernel, threads, dynamic_bytes);
}

}  // namespace

cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* kernel) {
  return serve(__func__, [&] {
    kernel_at(kernel);
    at(handle) = static_cast<cudaKernel_t>(const_cast<void*>(kernel));
  });
}

// A kernel has one handle here, whichever call gives it.
cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel) {
  return serve(__func__, [&] {
    kernel_at(kernel);
    at(function) = static_cast<cudaFunction_t>(const_cast<void*>(kernel));
  });
}

cudaError_t cudaFuncGetParamInfo(const void* kernel, size_t index, size_t* offset, size_t* bytes) {
  return serve(__func__, [&] {
    const auto& facts = kernel_at(kernel).facts;
    require(index < facts.parameter_bytes.size());
    at(offset) = facts.parameter_offsets[index];
    if (bytes != nullptr) *bytes = facts.parameter_bytes[index];
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* kernel) {
  return serve(__func__, [&] { at(name) = kernel_at(kernel).facts.name.c_str(); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return serve(__func__, [&] { at(attributes) = attributes_of_kernel(kernel_at(kernel)); });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  return serve(__func__, [&] { set_attribute(kernel_at(kernel), attribute, value); });
}

#if CUDART_VERSION >= 12080
cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int ordinal) {
  return serve(__func__, [&] {
    const OnDevice on_device(checked_device(ordinal));
    set_attribute(kernel_at(kernel), attribute, value);
  });
}
#endif

cudaError_t cudaFuncSetCacheConfig(const void* kernel, cudaFuncCache cache) {
  return serve(__func__, [&] { kernel_at(kernel).settings.cache = cache; });
}

cudaError_t cudaFuncSetSharedMemConfig(const void* kernel, cudaSharedMemConfig /*banks*/) {
  return serve(__func__, [&] { kernel_at(kernel); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t dynamic_bytes) {
  return serve(__func__,
               [&] { at(blocks) = static_cast<int>(occupancy_of(kernel_at(kernel), threads, dynamic_bytes)); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads,
                                                                   size_t dynamic_bytes, unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, dynamic_bytes);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* config) {
  return serve(__func__,
               [&] { at(clusters) = static_cast<int>(max_active_clusters(kernel_at(kernel), shape_of(at(config)))); });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* kernel, const cudaLaunchConfig_t* config) {
  return serve(__func__,
               [&] { at(blocks) = static_cast<int>(max_cluster_blocks(kernel_at(kernel), shape_of(at(config)))); });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* kernel, int blocks, int threads) {
  return serve(__func__, [&] {
    const LoadedKernel loaded = kernel_at(kernel);
    require(blocks > 0 && static_cast<unsigned>(blocks) <= occupancy_of(loaded, threads, 0));
    // A GPU leaves the bytes that are reserved for each block out of this answer.
    const size_t share = device().limits().shared_bytes_per_multiprocessor() / blocks;
    at(bytes) = std::min<size_t>(share - loaded.facts.static_shared_bytes, max_dynamic_shared_bytes(loaded));
  });
}
