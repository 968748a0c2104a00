// Makes programs from a seed.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "gpu/fuzz/program.hpp"

namespace gridlock::fuzz {

/// It depends on nothing else. A campaign makes another attempt if a program is of no use to it.
Program generate_program(std::uint64_t seed, std::uint64_t index, unsigned attempt = 0);

/// What the parts can be named.
std::vector<std::string_view> generated_features();

}  // namespace gridlock::fuzz
