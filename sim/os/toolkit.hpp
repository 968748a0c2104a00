// Finds the CUDA Toolkit's programs, and gridlock's own runtime library.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gridlock::sim {

constexpr std::string_view kRuntimeLibrary = "libgridlock_cudart.so";

/// A program by its path, or else the first of that name in PATH, $CUDA_HOME, $CUDA_PATH and /usr/local/cuda.
std::optional<std::filesystem::path> find_tool(const std::filesystem::path& name);

/// $GRIDLOCK_NVCC or $CUDACXX, or else the first in those places.
std::optional<std::filesystem::path> nvcc_if_any();

/// The same. Throws InputError.
std::filesystem::path find_nvcc();

/// The one beside nvcc, or else the first in the same places.
std::optional<std::filesystem::path> find_ptxas();

/// As after sm_ or compute_: "80" for 80, and "90a" for 90, which has instructions of its own.
std::string architecture_of(unsigned compute_capability);

/// A sentence that says how gridlock gets a runtime for this major release of CUDA.
std::string how_to_add_release(unsigned release);

/// The folder that holds the runtime library: lib, beside the folder of the running program. Throws InputError.
std::filesystem::path find_runtime_folder();

}  // namespace gridlock::sim
