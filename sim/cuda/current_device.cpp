#include "sim/cuda/current_device.hpp"

#include <algorithm>
#include <utility>

#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

thread_local unsigned device_of_this_thread = 0;
thread_local bool has_set_device = false;
const RunTable kCurrentDeviceTable = inherited_table([]() -> auto& { return device_of_this_thread; });
const RunTable kDeviceChoiceTable = inherited_table([]() -> auto& { return has_set_device; });

}  // namespace

unsigned device_count() {
  return run_options().gpus;
}

unsigned current_device() {
  return device_of_this_thread;
}

unsigned checked_device(int device) {
  require(device >= 0 && static_cast<unsigned>(device) < device_count(), cudaErrorInvalidDevice);
  return static_cast<unsigned>(device);
}

void set_current_device(int device) {
  device_of_this_thread = checked_device(device);
  has_set_device = true;
}

void prefer_devices(std::span<const int> devices) {
  std::ranges::for_each(devices, checked_device);
  if (!has_set_device && !devices.empty()) device_of_this_thread = checked_device(devices.front());
}

OnDevice::OnDevice(unsigned device) : before_(std::exchange(device_of_this_thread, device)) {}

OnDevice::~OnDevice() {
  device_of_this_thread = before_;
}

}  // namespace gridlock::sim::cuda
