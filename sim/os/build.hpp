// Builds a program with nvcc, for the simulator or for a GPU, or finds that build in the cache.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gridlock/vocabulary.hpp"
#include "sim/os/architecture.hpp"
#include "sim/os/temporary_folder.hpp"

namespace gridlock::sim {

struct BuildRequest {
  std::vector<std::string> sources{};  ///< .cu, C and C++ files, objects and archives.
  std::vector<std::string> flags{};    ///< nvcc's, as they were typed.
  std::optional<Device> device{};      ///< If there is none, the flags choose.
  std::optional<unsigned> gpu{};       ///< Build with NVIDIA's runtime, for a GPU of this compute capability.
  std::function<bool()> should_stop{};
};

struct Build {
  std::filesystem::path executable{};
  Architecture architecture{};
  std::filesystem::path stand_ins{};               ///< For its release of CUDA. Empty if it is for a GPU.
  std::string compiler{};                          ///< nvcc's release: "V13.0.88".
  std::vector<std::filesystem::path> own_files{};  ///< What it was built from, but for the system's and CUDA's headers.
  std::string warnings{};                          ///< nvcc's. There are none if the build was cached.
  std::unique_ptr<TemporaryFolder> folder{};       ///< It holds the executable, unless that came from the cache.
};

/// Whether `build_program` takes a file of this name.
bool is_build_input(const std::filesystem::path& file);

/// Throws InputError, with nvcc's own messages if it failed, or Unsupported.
Build build_program(const BuildRequest& request);

std::vector<std::string> command_line(const Build& build, const std::vector<std::string>& arguments);

}  // namespace gridlock::sim
