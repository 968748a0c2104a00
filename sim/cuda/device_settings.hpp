// What the program has set for a whole device.
#pragma once

#include <driver_types.h>

#include <cstddef>
#include <map>

#include "sim/cuda/current_device.hpp"

namespace gridlock::sim::cuda {

struct DeviceSettings {
  unsigned flags = cudaDeviceMapHost;
  cudaFuncCache cache = cudaFuncCachePreferNone;
  std::map<cudaLimit, std::size_t> limits{
      {cudaLimitStackSize, 1024},           {cudaLimitPrintfFifoSize, 8'650'752},
      {cudaLimitMallocHeapSize, 8 << 20},   {cudaLimitDevRuntimePendingLaunchCount, 2048},
      {cudaLimitMaxL2FetchGranularity, 64}, {cudaLimitPersistingL2CacheSize, 9'830'400}};
  DeviceSet peers = 0;    ///< Those whose memory its kernels may use.
  bool has_heap = false;  ///< A kernel that uses it has been launched, which fixes its size.
};

/// Of the current device.
DeviceSettings& device_settings();

// These fail the call as a GPU does.
std::size_t limit_of(cudaLimit limit);
void set_limit(cudaLimit limit, std::size_t value);

}  // namespace gridlock::sim::cuda
