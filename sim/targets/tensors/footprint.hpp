// Which bytes a launch has touched, read from what the race check remembers of it.
#pragma once

#include <vector>

#include "sim/device/device_context.hpp"
#include "sim/targets/tensors/uses.hpp"

namespace gridlock::sim::tensors {

/// One Use, with no user, for each line of the kernel and each way in which it touches the allocation.
std::vector<Use> footprint_in(const DeviceContext& device, ShadowSpace& shadow, RegionId region);

}  // namespace gridlock::sim::tensors
