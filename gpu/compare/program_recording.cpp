#include "gpu/compare/program_recording.hpp"

#include "sim/base/files.hpp"

namespace gridlock::gpu {
namespace {

constexpr sim::FileFormat kProgramRecordingFormat{.kind = "program recording", .version = 2};

}  // namespace

void save_program_recording(const std::filesystem::path& path, const ProgramRecording& recording) {
  sim::Json runs = sim::Json::array();
  for (const ProgramOutcome& run : recording.runs) {
    runs.push_back({{"ending", run.ending}, {"output", run.output}});
  }
  sim::Json json{{"kind", kProgramRecordingFormat.kind},
                 {"format", kProgramRecordingFormat.version},
                 {"source_hash", recording.program.source_hash},
                 {"inputs_hash", recording.program.inputs_hash}};
  json.update(json_of(recording.gpu));
  json["compiler"] = recording.compiler;
  json["runs"] = std::move(runs);
  json["launches"] = launch_diff::json_of_launches(recording.launches.value_or(launch_diff::RecordedLaunches{}));
  const std::string text = sim::json_text(json);
  if (text.size() > sim::kMaxFileBytes)
    throw InputError("the program's output and buffers are too large to record; lower --runs");
  sim::write_file(path, text);
}

ProgramRecording load_program_recording(const std::filesystem::path& path) {
  ProgramRecording recording;
  sim::read_json_file(path, kProgramRecordingFormat, [&](const sim::Json& json) {
    recording.program.source_hash = json.at("source_hash");
    recording.program.inputs_hash = json.at("inputs_hash");
    recording.gpu = gpu_identity_of(json);
    recording.compiler = json.at("compiler");
    for (const sim::Json& run : json.at("runs")) {
      recording.runs.push_back({.ending = run.at("ending"), .output = run.at("output")});
    }
    if (recording.runs.empty()) throw InputError("it contains no runs");
    if (json.at("format") != 1) recording.launches = launch_diff::launches_in(json.at("launches"));
  });
  return recording;
}

}  // namespace gridlock::gpu
