// Which of the simulated devices the calling thread's calls are for.
#pragma once

namespace gridlock::sim::cuda {

unsigned device_count();
unsigned current_device();

/// Fails the call unless there is such a device.
void set_current_device(int device);

}  // namespace gridlock::sim::cuda
