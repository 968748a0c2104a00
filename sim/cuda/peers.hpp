// Which devices' kernels may use the memory of which others.
#pragma once

#include "sim/cuda/current_device.hpp"
#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

/// The device, and those that have peer access to it.
DeviceSet users_of_device(unsigned ordinal);

/// From now on only those may use this memory of the current device. Memory of a pool has that pool's users instead.
void keep_to_peers(Pointer base);
void keep_to(DeviceSet users, Pointer base);

// For the current device's kernels.
void enable_peer_access(unsigned peer);
void disable_peer_access(unsigned peer);

/// Ends all peer access from and to the current device.
void reset_peer_access();

}  // namespace gridlock::sim::cuda
