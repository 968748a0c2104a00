// A program in files of its own: one for `gridlock fuzz`, and a CUDA program that needs only nvcc.
#pragma once

#include <filesystem>

#include "gpu/fuzz/judge.hpp"

namespace gridlock::fuzz {

/// Returns the path of the `.sync` file. The `.cu` file is beside it. Throws InputError.
std::filesystem::path save_reproducer(const Case& known, const std::filesystem::path& folder);

}  // namespace gridlock::fuzz
