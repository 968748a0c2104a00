#include "gpu/launches/launch_recording.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <boost/algorithm/hex.hpp>

#include "sim/base/files.hpp"
#include "sim/os/descriptor.hpp"

namespace gridlock::launch_diff {
namespace {

constexpr sim::FileFormat kLaunchRecordingFormat{.kind = "launch recording", .version = 1};

std::string checked_checksum(const std::string& text) {
  constexpr std::size_t kDigits = 16;
  if (text.size() != kDigits || text.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw InputError(fmt::format("`{:.40}` is not a checksum of {} lower-case hex digits", text, kDigits));
  return text;
}

std::string text_of_buffer(const GpuBuffer& buffer) {
  return buffer.bytes ? fmt::format("{}:{}", buffer.checksum, boost::algorithm::hex_lower(*buffer.bytes))
                      : buffer.checksum;
}

GpuBuffer buffer_of_text(const std::string& text) {
  const std::size_t colon = text.find(':');
  GpuBuffer buffer{.checksum = checked_checksum(text.substr(0, colon))};
  if (colon == std::string::npos) return buffer;
  try {
    buffer.bytes = boost::algorithm::unhex(text.substr(colon + 1));
  } catch (const boost::algorithm::hex_decode_error&) {
    throw InputError(fmt::format("the bytes after the checksum {} are not pairs of hex digits", buffer.checksum));
  }
  if (sim::checksum(*buffer.bytes) != buffer.checksum)
    throw InputError(fmt::format("the bytes after the checksum {} do not match it", buffer.checksum));
  return buffer;
}

GpuRuns runs_in(const sim::Json& json) {
  GpuRuns runs{.error = json.value("error", "")};
  for (const std::vector<std::string>& texts : json.at("results").get<std::vector<std::vector<std::string>>>()) {
    GpuResult result;
    std::ranges::transform(texts, std::back_inserter(result), buffer_of_text);
    runs.results.insert(std::move(result));
  }
  if (runs.results.empty() && runs.error.empty()) throw InputError("a launch has no results");
  return runs;
}

}  // namespace

sim::Json json_of_launches(const RecordedLaunches& launches) {
  sim::Json json = sim::Json::object();
  for (const auto& [key, runs] : launches) {
    sim::Json results = sim::Json::array();
    for (const GpuResult& result : runs.results) {
      std::vector<std::string> texts;
      std::ranges::transform(result, std::back_inserter(texts), text_of_buffer);
      results.push_back(texts);
    }
    sim::Json& entry = json[key] = {{"results", std::move(results)}};
    if (!runs.error.empty()) entry["error"] = runs.error;
  }
  return json;
}

RecordedLaunches launches_in(const sim::Json& json) {
  if (!json.is_object()) throw InputError("`launches` is not an object");
  RecordedLaunches launches;
  for (const auto& [key, runs] : json.items()) {
    launches[checked_checksum(key)] = runs_in(runs);
  }
  return launches;
}

LaunchRecording load_launch_recording(const std::filesystem::path& path) {
  LaunchRecording recording;
  sim::read_json_file(path, kLaunchRecordingFormat, [&](const sim::Json& json) {
    recording = {.gpu = gpu::gpu_identity_of(json), .launches = launches_in(json.at("launches"))};
  });
  return recording;
}

void add_to_launch_recording(const std::filesystem::path& path, LaunchRecording recording) {
  // The file itself is replaced, so the lock is on its folder.
  const sim::Descriptor folder(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open");
  flock(folder.get(), LOCK_EX);
  if (std::error_code error; std::filesystem::exists(path, error)) {
    LaunchRecording earlier = load_launch_recording(path);
    if (earlier.gpu == recording.gpu) recording.launches.merge(earlier.launches);
  }
  sim::Json json{{"kind", kLaunchRecordingFormat.kind}, {"format", kLaunchRecordingFormat.version}};
  json.update(gpu::json_of(recording.gpu));
  json["launches"] = json_of_launches(recording.launches);
  const std::string text = sim::json_text(json);
  if (text.size() > sim::kMaxFileBytes)
    throw InputError(fmt::format("{}: the launches' results are too large to record", path.string()));
  sim::write_file(path, text);
}

}  // namespace gridlock::launch_diff
