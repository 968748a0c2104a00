#include "sim/cuda/current_device.hpp"

#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

thread_local unsigned device_of_this_thread = 0;

}  // namespace

unsigned device_count() {
  return run_options().gpus;
}

unsigned current_device() {
  return device_of_this_thread;
}

void set_current_device(int device) {
  require(device >= 0 && static_cast<unsigned>(device) < device_count(), cudaErrorInvalidDevice);
  device_of_this_thread = static_cast<unsigned>(device);
}

}  // namespace gridlock::sim::cuda
