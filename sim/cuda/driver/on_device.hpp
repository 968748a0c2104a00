// Calls of the runtime for a device other than the calling thread's.
#pragma once

#include "sim/cuda/current_device.hpp"
#include "sim/cuda/driver/front.hpp"

namespace gridlock::sim::cuda {

/// Within `forward`.
template <class Calls>
cudaError_t on_device(int device, const Calls& calls) {
  if (const cudaError_t error = prepare([&] { checked_device(device); })) return error;
  const OnDevice chosen(device);
  return calls();
}

}  // namespace gridlock::sim::cuda
