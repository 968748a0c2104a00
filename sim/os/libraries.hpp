// What a program is linked against, and whether the simulator can stand in for it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock::sim {

constexpr std::string_view kHowToRelink =
    "link it again with nvcc's `-cudart=shared`, or with `-lcudart` in place of `-lcudart_static`, or delete it and "
    "build it under `gridlock exec`";

/// `name` is as after -l.
bool is_cuda_runtime(std::string_view name);

/// Whether the runtime in `stand_ins` takes the place of this library, or of its static form.
bool has_stand_in(const std::filesystem::path& stand_ins, std::string_view name);

/// The system's headers and libraries are no part of a program's identity.
bool is_system_file(const std::filesystem::path& file);

struct Linkage {
  std::filesystem::path stand_ins{};         ///< For its release of CUDA.
  std::vector<std::filesystem::path> own{};  ///< The shared libraries that it loads, but for the system's and CUDA's.
};

/// Throws InputError unless the executable uses CUDA through libraries that gridlock stands in for.
Linkage require_checkable(const std::filesystem::path& executable);

/// NAME=VALUE entries, with which a process and all that it starts load these stand-ins and never NVIDIA's libraries.
std::vector<std::string> environment_for(const std::filesystem::path& stand_ins);

}  // namespace gridlock::sim
