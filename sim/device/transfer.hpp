// Copies, fills, frees and a library's work. To the race check, each is a launch of one thread.
#pragma once

#include "sim/device/device_context.hpp"

namespace gridlock::sim {

/// Starts and finishes one that is ready.
void run_transfer(DeviceContext& device, WorkId id);

}  // namespace gridlock::sim
