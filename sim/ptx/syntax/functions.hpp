// Kernels and functions, with their bodies. PTX ISA, "Kernel and Function Directives".
#pragma once

#include <cstdint>

#include "sim/ptx/syntax/reading.hpp"

namespace gridlock::ptx::syntax {

/// From its `.entry` or `.func` on.
void read_function(Reading& reading, Linkage linkage);

/// Reads the name of a function that is declared, and returns its index in the module.
std::uint32_t read_function_name(Reading& reading);

}  // namespace gridlock::ptx::syntax
