#include "cli/trace.hpp"

#include <limits>

#include "model/device.hpp"
#include "sim/report/files.hpp"

namespace gridlock::cli {
namespace {

using sim::Json;

constexpr sim::FileFormat kFormat{.kind = "trace", .version = 1};

/// Of the content with its keys sorted, so that a file that was only reformatted keeps its checksum.
std::string checksum_of(Json json) {
  json.erase("checksum");
  return sim::checksum(nlohmann::json(json).dump());
}

template <class Number>
Json json_of(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

template <class Number>
std::optional<Number> optional_number(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return static_cast<Number>(sim::whole_number(json, std::numeric_limits<Number>::max()));
}

Device device_named(const std::string& name) {
  for (const Device device : {Device::h100, Device::a100}) {
    if (model::limits_of(device).name == name) return device;
  }
  throw InputError("it names an unknown device");
}

}  // namespace

void save_trace(const std::filesystem::path& path, const Trace& trace) {
  const Options& options = trace.options;
  Json json{{"kind", kFormat.kind},
            {"format", kFormat.version},
            {"target", trace.target},
            {"set", trace.assignments},
            {"kernel", trace.program.kernel},
            {"source_hash", trace.program.source_hash},
            {"inputs_hash", trace.program.inputs_hash},
            {"device", model::limits_of(options.device).name},
            {"resident_blocks", json_of(options.resident_blocks)},
            {"max_steps", json_of(options.max_steps)},
            {"deny_warnings", options.deny_warnings},
            {"seed", options.seed},
            {"findings", trace.finding_codes},
            {"schedule", to_string(options.schedule.value_or(Schedule{}))}};
  json["checksum"] = checksum_of(json);
  sim::write_file(path, sim::json_text(json));
}

Trace load_trace(const std::filesystem::path& path) {
  Trace trace;
  sim::read_json_file(path, kFormat, [&](const Json& json) {
    if (json.at("checksum") != checksum_of(json))
      throw InputError("it is damaged: its content does not match its checksum");
    trace.target = json.at("target");
    trace.assignments = json.at("set");
    trace.program = {
        .kernel = json.at("kernel"), .source_hash = json.at("source_hash"), .inputs_hash = json.at("inputs_hash")};
    trace.finding_codes = json.at("findings");
    Options& options = trace.options;
    options.seed = sim::whole_number(json.at("seed"), std::numeric_limits<std::uint64_t>::max());
    options.schedule = Schedule::parse(json.at("schedule").get<std::string>());
    options.max_steps = optional_number<std::uint64_t>(json.at("max_steps"));
    options.device = device_named(json.at("device"));
    options.resident_blocks = optional_number<unsigned>(json.at("resident_blocks"));
    options.deny_warnings = json.at("deny_warnings");
  });
  return trace;
}

}  // namespace gridlock::cli
