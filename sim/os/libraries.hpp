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

// `name` is as after -l. gridlock's runtime takes the place of a library that has a stand-in.
bool is_cuda_runtime(std::string_view name);
bool has_stand_in(std::string_view name);

/// The system's headers and libraries are no part of a program's identity.
bool is_system_file(const std::filesystem::path& file);

/// Throws InputError unless the executable uses gridlock's runtime and no other, for it might reach a real GPU.
/// Returns the shared libraries that it loads, but for the system's and the runtime.
std::vector<std::filesystem::path> require_linked_for_simulator(const std::filesystem::path& executable);

/// LD_LIBRARY_PATH=..., so that a cached or moved program loads this gridlock's runtime.
std::string runtime_environment_entry();

}  // namespace gridlock::sim
