// Stands in for the part of libcudadevrt that the cooperative groups of older toolkits call.
#pragma once

#include <string_view>

#include "sim/ptx/syntax/module.hpp"

namespace gridlock::ptx {

bool needs_device_runtime(const Module& unit);

/// Weak definitions of the `cudaCG` functions.
std::string_view device_runtime_ptx();

/// Whether this is libcudadevrt's own PTX, which works only on NVIDIA's driver.
bool is_nvidias_device_runtime(std::string_view ptx);

}  // namespace gridlock::ptx
