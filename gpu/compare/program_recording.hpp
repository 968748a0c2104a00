// What a GPU did with a whole program, kept so that a machine with no GPU can compare against it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gpu/compare/recording.hpp"
#include "gpu/launches/launch_recording.hpp"

namespace gridlock::gpu {

/// What one run showed.
struct ProgramOutcome {
  std::string ending;  ///< "exited with status 0"
  std::string output;  ///< Bytes that are not UTF-8 are replaced, as they would be in a file.

  auto operator<=>(const ProgramOutcome&) const = default;
};

struct ProgramRecording {
  ProgramIdentity program;
  GpuIdentity gpu;
  std::string compiler;
  std::vector<ProgramOutcome> runs;
  std::optional<launch_diff::RecordedLaunches> launches;  ///< Format 1 has none.
};

// Both throw InputError.
void save_program_recording(const std::filesystem::path& path, const ProgramRecording& recording);
ProgramRecording load_program_recording(const std::filesystem::path& path);

}  // namespace gridlock::gpu
