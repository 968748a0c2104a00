// What a GPU left in the buffers of launches, kept so that a machine with no GPU can compare against it.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpu/hardware/gpu.hpp"

namespace gridlock::launch_diff {

struct GpuBuffer {
  std::string checksum{};
  std::optional<std::string> bytes{};  ///< Left out where they can be known otherwise, or would take too much room.

  auto operator<=>(const GpuBuffer&) const = default;
};

using GpuResult = std::vector<GpuBuffer>;

/// Of one launch.
struct GpuRuns {
  std::set<GpuResult> results{};
  std::string error{};  ///< The fault or the timeout that ended them, if one did.
};

/// By `key_of_launch`.
using RecordedLaunches = std::map<std::string, GpuRuns>;

struct LaunchRecording {
  gpu::GpuIdentity gpu{};
  RecordedLaunches launches{};
};

sim::Json json_of_launches(const RecordedLaunches& launches);

// These throw InputError.
RecordedLaunches launches_in(const sim::Json& json);
LaunchRecording load_launch_recording(const std::filesystem::path& path);

/// What the file has from the same GPU and driver is kept. Several processes may add to one file.
void add_to_launch_recording(const std::filesystem::path& path, LaunchRecording recording);

}  // namespace gridlock::launch_diff
