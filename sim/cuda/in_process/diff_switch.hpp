// GRIDLOCK_DIFF, which makes each `check_cuda` compare its launches with a GPU, or with recordings from one.
#pragma once

#include "sim/search/target.hpp"

namespace gridlock::sim::cuda {

/// If the variable is set and `report` is clean, this runs the target once more to capture its launches, and adds what
/// comes of them to `report`. Throws InputError for a bad value, or a damaged recording.
void compare_with_gpu_if_asked(Target& target, Report& report);

}  // namespace gridlock::sim::cuda
