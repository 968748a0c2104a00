// `diff` of a whole program: simulate first, launch only what is safe, then compare output, exit status and buffers.
#pragma once

#include <string>
#include <vector>

#include "gridlock/diff.hpp"
#include "sim/os/build.hpp"

namespace gridlock::gpu {

/// Of `options`, it uses the search, the runs and the files. Throws InputError or sim::Unsupported.
DiffReport diff_program(sim::BuildRequest request, const std::vector<std::string>& arguments,
                        const DiffOptions& options);

}  // namespace gridlock::gpu
