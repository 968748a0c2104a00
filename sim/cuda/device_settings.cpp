#include "sim/cuda/device_settings.hpp"

#include <algorithm>

#include "sim/cuda/current_device.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {

namespace {

std::map<unsigned, DeviceSettings> settings_of_device;
const RunTable kDeviceSettingsTable = inherited_table([]() -> auto& { return settings_of_device; });

}  // namespace

DeviceSettings& device_settings() {
  return settings_of_device[current_device()];
}

std::size_t limit_of(cudaLimit limit) {
  require(device_settings().limits.contains(limit), cudaErrorUnsupportedLimit);
  return device_settings().limits.at(limit);
}

void set_limit(cudaLimit limit, std::size_t value) {
  constexpr std::size_t kLargestStack = 512 * 1024;
  constexpr std::size_t kStackGranule = 16;
  constexpr std::size_t kSmallestHeap = 4 << 20;
  constexpr std::size_t kHeapGranule = 64 << 10;
  const auto rounded_up = [value](std::size_t granule) { return (value + granule - 1) / granule * granule; };
  limit_of(limit);
  if (limit == cudaLimitStackSize) {
    require(value < kLargestStack);
    value = rounded_up(kStackGranule);
  } else if (limit == cudaLimitMallocHeapSize) {
    require(!device_settings().has_heap);
    value = std::max(rounded_up(kHeapGranule), kSmallestHeap);
  }
  device_settings().limits[limit] = value;
}

}  // namespace gridlock::sim::cuda
