// Finds the CUDA Toolkit's programs, and gridlock's own runtime library.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gridlock::sim {

constexpr std::string_view kRuntimeLibrary = "libgridlock_cudart.so";

/// A program by its path, or else the first of that name in PATH, $CUDA_HOME, $CUDA_PATH, /usr/local/cuda and
/// the toolkits that `./dev nvcc` has installed.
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

/// As its --version gives it: "V13.0.88". Throws InputError.
std::string version_of_nvcc(const std::filesystem::path& nvcc);

/// 13 for "V13.0.88".
unsigned release_in(std::string_view version);

/// The folder above that of the running program.
std::filesystem::path installed_root();

/// The folder with the runtime for this release of CUDA, and its stand-ins for NVIDIA's libraries. With no release, it
/// is that of the nvcc that gridlock was built with. Throws InputError.
std::filesystem::path find_stand_ins(std::optional<unsigned> release = std::nullopt);

/// The folder of the runtime itself, for the linker.
std::filesystem::path runtime_folder_of(const std::filesystem::path& stand_ins);

}  // namespace gridlock::sim
