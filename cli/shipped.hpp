// The files that come with the program. They are beside it, in the build tree as in an installation.
#pragma once

#include <filesystem>

#include "cli/commands.hpp"
#include "sim/os/toolkit.hpp"

namespace gridlock::cli {

constexpr const char* kOwnProgram = "/proc/self/exe";

inline std::filesystem::path shipped_folder(const char* name) {
  return sim::installed_root() / "share/gridlock" / name;
}

inline std::filesystem::path shipped_headers() {
  return sim::installed_root() / "include";
}

inline std::filesystem::path mpi_module() {
  return sim::installed_root() / "lib/libgridlock_mpi.so";
}

/// Empty if the GPU is to be used.
inline std::filesystem::path recordings_folder(const Recordings& recordings) {
  if (recordings.read_from.empty()) return recordings.uses_shipped ? shipped_folder("recordings") : "";
  std::error_code error;
  if (!std::filesystem::is_directory(recordings.read_from, error)) {
    throw InputError(recordings.read_from + " is not a folder of recordings");
  }
  return recordings.read_from;
}

}  // namespace gridlock::cli
