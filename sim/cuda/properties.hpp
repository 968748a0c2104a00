// What each device says of itself.
#pragma once

#include <driver_types.h>

#include <cstdint>
#include <string>

#include "sim/cuda/current_device.hpp"

namespace gridlock::sim::cuda {

/// Fails the call unless there is such a device.
void require_device(int ordinal);

std::uint64_t device_memory_bytes();

/// 0 for what gridlock does not simulate, such as the sizes of textures. The devices differ only in their addresses.
int device_attribute(cudaDeviceAttr attribute, unsigned ordinal = current_device());
cudaDeviceProp device_properties(unsigned ordinal = current_device());

/// "0000:01:00.0".
std::string pci_address_of(unsigned ordinal);
unsigned device_at_pci_address(const char* address);

/// The rows of cudaMallocPitch start at multiples of this.
constexpr unsigned kPitchAlignment = 512;

}  // namespace gridlock::sim::cuda
