// Which of the simulated devices the calling thread's calls are for.
#pragma once

#include <cstdint>
#include <span>

namespace gridlock::sim::cuda {

unsigned device_count();
unsigned current_device();

/// A bit for each device.
using DeviceSet = std::uint32_t;

constexpr DeviceSet only_device(unsigned device) {
  return DeviceSet{1} << device;
}

constexpr bool holds_device(DeviceSet devices, unsigned device) {
  return (devices & only_device(device)) != 0;
}

constexpr DeviceSet kEveryDevice = ~DeviceSet{0};

// These fail the call unless there is such a device.
unsigned checked_device(int device);
void set_current_device(int device);

/// The first becomes current, unless the thread has set its device.
void prefer_devices(std::span<const int> devices);

/// Makes a device current while it lasts.
class OnDevice {
 public:
  explicit OnDevice(unsigned device);
  OnDevice(const OnDevice&) = delete;
  OnDevice& operator=(const OnDevice&) = delete;
  ~OnDevice();

 private:
  unsigned before_;
};

}  // namespace gridlock::sim::cuda
