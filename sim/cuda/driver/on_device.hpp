// Calls of the runtime for a device other than the calling thread's.
#pragma once

#include "sim/cuda/current_device.hpp"
#include "sim/cuda/driver/front.hpp"

namespace gridlock::sim::cuda {

/// Within `forward`.
template <class Calls>
cudaError_t on_device(int device, const Calls& calls) {
  const auto own = static_cast<int>(current_device());
  if (const cudaError_t error = prepare([&] { set_current_device(device); })) return error;
  const cudaError_t error = calls();
  set_current_device(own);
  return error;
}

}  // namespace gridlock::sim::cuda
