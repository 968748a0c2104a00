// Runs a litmus test on the first card, under placements, timings and memory traffic that vary with each launch.
#pragma once

#include <cstdint>

#include "gpu/litmus/observations.hpp"

namespace gridlock::gpu {

/// The test must be one that a card can run. Throws CardError.
Observations observe_on_card(const axiomatic::Program& program, unsigned runs, std::uint64_t seed);

}  // namespace gridlock::gpu
