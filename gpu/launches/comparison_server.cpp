#include "gpu/launches/comparison_server.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/deadline.hpp"
#include "sim/base/files.hpp"
#include "sim/device/modules.hpp"

namespace gridlock::launch_diff {
namespace {

/// Each kernel has a file of its own, so a change to one leaves the others' recordings as they are.
std::filesystem::path file_name_for(const sim::CapturedLaunch& launch) {
  const std::string name = sim::kernel_name_without_arguments(launch.kernel);
  const auto is_of_a_name = [](unsigned char each) { return std::isalnum(each) != 0 || each == '_'; };
  const std::string last_word(std::find_if_not(name.rbegin(), name.rend(), is_of_a_name).base(), name.end());
  return fmt::format("{:.60}-{}.json", last_word.empty() ? "kernel" : last_word, launch.code_hash);
}

}  // namespace

LaunchRecording& ComparisonServer::stored(const std::filesystem::path& file) {
  if (const auto known = stored_.find(file); known != stored_.end()) return known->second;
  std::error_code error;
  if (!std::filesystem::is_directory(file.parent_path(), error))
    throw InputError(file.parent_path().string() + " is not a folder of recordings");
  LaunchRecording recording = std::filesystem::exists(file, error) ? load_launch_recording(file) : LaunchRecording{};
  return stored_[file] = std::move(recording);
}

sim::LaunchComparison ComparisonServer::answer(const sim::ComparisonRequest& request) {
  const bool uses_gpu = request.read_from.empty();
  Recordings fresh;
  const auto recording_of = [&](const sim::CapturedLaunch& launch) -> LaunchRecording& {
    if (!uses_gpu) return stored(request.read_from / file_name_for(launch));
    return fresh.try_emplace(file_name_for(launch), LaunchRecording{.gpu = gpu::identify_gpu()}).first->second;
  };
  sim::LaunchComparison comparison =
      compare_launches(sim::decode_launches(request.launches),
                       {.recording_of = recording_of, .launcher = uses_gpu ? &launcher_ : nullptr},
                       {.seed = request.seed, .timeout = sim::Deadline::Seconds(request.seconds)}, layouts_);
  try {
    for (auto& [name, recording] : fresh) {
      if (request.record_to.empty() || recording.launches.empty()) continue;
      sim::make_folder(request.record_to);
      add_to_launch_recording(request.record_to / name, std::move(recording));
    }
  } catch (const std::exception& error) {
    comparison.bad_input = error.what();
  }
  return comparison;
}

}  // namespace gridlock::launch_diff
