#include "sim/cuda/properties.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <cstdio>
#include <limits>
#include <string_view>

#include "model/geometry.hpp"
#include "sim/cuda/occupancy.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

const model::Board& board() {
  return model::limits_of(run_options().device).board;
}

unsigned pci_bus_of(unsigned ordinal) {
  return ordinal + 1;
}

std::int64_t figure_of(cudaDeviceAttr attribute, unsigned ordinal) {
  const model::DeviceLimits& limits = device().limits();
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return limits.compute_capability / 10;
    case cudaDevAttrComputeCapabilityMinor: return limits.compute_capability % 10;
    case cudaDevAttrMultiProcessorCount: return multiprocessor_count();
    case cudaDevAttrWarpSize: return model::kWarpSize;
    case cudaDevAttrMaxThreadsPerBlock: return model::kMaxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return model::kMaxBlock.x;
    case cudaDevAttrMaxBlockDimY: return model::kMaxBlock.y;
    case cudaDevAttrMaxBlockDimZ: return model::kMaxBlock.z;
    case cudaDevAttrMaxGridDimX: return model::kMaxGrid.x;
    case cudaDevAttrMaxGridDimY: return model::kMaxGrid.y;
    case cudaDevAttrMaxGridDimZ: return model::kMaxGrid.z;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return limits.warps_per_multiprocessor * model::kWarpSize;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return limits.blocks_per_multiprocessor;
    case cudaDevAttrMaxRegistersPerBlock:
    case cudaDevAttrMaxRegistersPerMultiprocessor: return model::kRegistersPerMultiprocessor;
    case cudaDevAttrMaxSharedMemoryPerBlock: return model::kMaxStaticSharedBytes;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return limits.shared_bytes_per_block();
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: return limits.shared_bytes_per_multiprocessor();
    case cudaDevAttrReservedSharedMemoryPerBlock: return limits.reserved_shared_bytes;
    case cudaDevAttrTotalConstantMemory: return model::kConstantBytes;
    case cudaDevAttrClusterLaunch: return limits.cluster_groups.empty() ? 0 : 1;
    case cudaDevAttrL2CacheSize: return board().l2_bytes;
    case cudaDevAttrMaxPersistingL2CacheSize: return board().persisting_l2_bytes;
    case cudaDevAttrClockRate: return board().clock_khz;
    case cudaDevAttrMemoryClockRate: return board().memory_clock_khz;
    case cudaDevAttrGlobalMemoryBusWidth: return board().bus_bits;
    case cudaDevAttrMemSyncDomainCount: return limits.sync_domains;
    case cudaDevAttrMaxAccessPolicyWindowSize: return 128 << 20;
    case cudaDevAttrPciBusId: return pci_bus_of(ordinal);
    case cudaDevAttrMultiGpuBoardGroupID: return ordinal;
    case cudaDevAttrMaxPitch: return std::numeric_limits<int>::max();
    case cudaDevAttrTextureAlignment: return kPitchAlignment;
    case cudaDevAttrTexturePitchAlignment: return 32;
    case cudaDevAttrAsyncEngineCount: return 3;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: return board().single_to_double_ratio;
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrCanUseHostPointerForRegisteredMem:
    case cudaDevAttrComputePreemptionSupported:
    case cudaDevAttrConcurrentKernels:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrEccEnabled:
    case cudaDevAttrGlobalL1CacheSupported:
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrLocalL1CacheSupported:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrMemoryPoolsSupported:
    case cudaDevAttrStreamPrioritiesSupported:
    case cudaDevAttrUnifiedAddressing: return 1;
    default: return 0;
  }
}

}  // namespace

void require_device(int ordinal) {
  checked_device(ordinal);
}

std::uint64_t device_memory_bytes() {
  return board().memory_bytes;
}

int device_attribute(cudaDeviceAttr attribute, unsigned ordinal) {
  require(attribute > 0 && attribute < cudaDevAttrMax);
  return static_cast<int>(figure_of(attribute, ordinal));
}

std::string pci_address_of(unsigned ordinal) {
  return fmt::format("0000:{:02X}:00.0", pci_bus_of(ordinal));
}

unsigned device_at_pci_address(const char* address) {
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned slot = 0;
  require(address != nullptr);
  // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): a number that is out of range names no device.
  if (std::sscanf(address, "%x:%x:%x", &domain, &bus, &slot) != 3) {
    domain = 0;
    require(std::sscanf(address, "%x:%x", &bus, &slot) == 2);
  }
  // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
  require(domain == 0 && slot == 0, cudaErrorInvalidDevice);
  return checked_device(static_cast<int>(bus - pci_bus_of(0)));
}

cudaDeviceProp device_properties(unsigned ordinal) {
  cudaDeviceProp all{};
  fmt::format_to_n(all.uuid.bytes, sizeof all.uuid.bytes, "gridlock-gpu-{:03}", ordinal);
  all.pciBusID = device_attribute(cudaDevAttrPciBusId, ordinal);
  all.multiGpuBoardGroupID = device_attribute(cudaDevAttrMultiGpuBoardGroupID, ordinal);
  board().name.copy(all.name, sizeof all.name - 1);
  all.totalGlobalMem = device_memory_bytes();
  all.major = device_attribute(cudaDevAttrComputeCapabilityMajor);
  all.minor = device_attribute(cudaDevAttrComputeCapabilityMinor);
  all.multiProcessorCount = device_attribute(cudaDevAttrMultiProcessorCount);
  all.warpSize = device_attribute(cudaDevAttrWarpSize);
  all.maxThreadsPerBlock = device_attribute(cudaDevAttrMaxThreadsPerBlock);
  all.maxThreadsDim[0] = device_attribute(cudaDevAttrMaxBlockDimX);
  all.maxThreadsDim[1] = device_attribute(cudaDevAttrMaxBlockDimY);
  all.maxThreadsDim[2] = device_attribute(cudaDevAttrMaxBlockDimZ);
  all.maxGridSize[0] = device_attribute(cudaDevAttrMaxGridDimX);
  all.maxGridSize[1] = device_attribute(cudaDevAttrMaxGridDimY);
  all.maxGridSize[2] = device_attribute(cudaDevAttrMaxGridDimZ);
  all.maxThreadsPerMultiProcessor = device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  all.maxBlocksPerMultiProcessor = device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor);
  all.regsPerBlock = device_attribute(cudaDevAttrMaxRegistersPerBlock);
  all.regsPerMultiprocessor = device_attribute(cudaDevAttrMaxRegistersPerMultiprocessor);
  all.sharedMemPerBlock = device_attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  all.sharedMemPerBlockOptin = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  all.sharedMemPerMultiprocessor = device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  all.reservedSharedMemPerBlock = device_attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  all.totalConstMem = device_attribute(cudaDevAttrTotalConstantMemory);
  all.clusterLaunch = device_attribute(cudaDevAttrClusterLaunch);
  all.l2CacheSize = device_attribute(cudaDevAttrL2CacheSize);
  all.persistingL2CacheMaxSize = device_attribute(cudaDevAttrMaxPersistingL2CacheSize);
  all.memoryBusWidth = device_attribute(cudaDevAttrGlobalMemoryBusWidth);
  all.accessPolicyMaxWindowSize = device_attribute(cudaDevAttrMaxAccessPolicyWindowSize);
  all.memPitch = device_attribute(cudaDevAttrMaxPitch);
  all.textureAlignment = device_attribute(cudaDevAttrTextureAlignment);
  all.texturePitchAlignment = device_attribute(cudaDevAttrTexturePitchAlignment);
  all.asyncEngineCount = device_attribute(cudaDevAttrAsyncEngineCount);
  all.canMapHostMemory = device_attribute(cudaDevAttrCanMapHostMemory);
  all.canUseHostPointerForRegisteredMem = device_attribute(cudaDevAttrCanUseHostPointerForRegisteredMem);
  all.computePreemptionSupported = device_attribute(cudaDevAttrComputePreemptionSupported);
  all.concurrentKernels = device_attribute(cudaDevAttrConcurrentKernels);
  all.concurrentManagedAccess = device_attribute(cudaDevAttrConcurrentManagedAccess);
  all.cooperativeLaunch = device_attribute(cudaDevAttrCooperativeLaunch);
  all.ECCEnabled = device_attribute(cudaDevAttrEccEnabled);
  all.globalL1CacheSupported = device_attribute(cudaDevAttrGlobalL1CacheSupported);
  all.hostRegisterSupported = device_attribute(cudaDevAttrHostRegisterSupported);
  all.localL1CacheSupported = device_attribute(cudaDevAttrLocalL1CacheSupported);
  all.managedMemory = device_attribute(cudaDevAttrManagedMemory);
  all.memoryPoolsSupported = device_attribute(cudaDevAttrMemoryPoolsSupported);
  all.streamPrioritiesSupported = device_attribute(cudaDevAttrStreamPrioritiesSupported);
  all.unifiedAddressing = device_attribute(cudaDevAttrUnifiedAddressing);
#if CUDART_VERSION < 13000
  all.clockRate = device_attribute(cudaDevAttrClockRate);
  all.memoryClockRate = device_attribute(cudaDevAttrMemoryClockRate);
  all.deviceOverlap = device_attribute(cudaDevAttrGpuOverlap);
  all.singleToDoublePrecisionPerfRatio = device_attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio);
#endif
  return all;
}

}  // namespace gridlock::sim::cuda
