#include "cli/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "cli/option_names.hpp"
#include "gpu/compare/program_identity.hpp"
#include "model/device.hpp"
#include "sim/base/files.hpp"
#include "sim/os/architecture.hpp"
#include "sim/program/program_target.hpp"
#include "sim/targets/kernel/kernel_file.hpp"

namespace gridlock::cli {
namespace {

using sim::Json;

constexpr sim::FileFormat kFormat{.kind = "trace", .version = 5};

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
  for (const model::DeviceLimits& each : model::all_devices()) {
    if (each.name == name) return each.device;
  }
  throw InputError("it names an unknown device");
}

template <class Value, std::size_t kCount>
Value value_named(const Names<Value, kCount>& names, const std::string& name, std::string_view what) {
  const auto found = std::ranges::find_if(names, [&](const auto& each) { return each.first == name; });
  if (found == names.end()) throw InputError(fmt::format("it names an unknown {}", what));
  return found->second;
}

template <class Value, std::size_t kCount>
std::string_view name_of(const Names<Value, kCount>& names, Value value) {
  return std::ranges::find_if(names, [&](const auto& each) { return each.second == value; })->first;
}

std::uint64_t any_whole_number(const Json& json) {
  return sim::whole_number(json, std::numeric_limits<std::uint64_t>::max());
}

Json json_of(const sim::BareLaunch& launch) {
  return {{"kernel", launch.kernel},
          {"grid", launch.grid},
          {"block", launch.block},
          {"cluster", launch.cluster},
          {"shared", json_of(launch.shared_bytes)},
          {"arg", launch.arguments}};
}

sim::BareLaunch launch_in(const Json& json) {
  return {.kernel = json.at("kernel"),
          .grid = json.at("grid"),
          .block = json.at("block"),
          .cluster = json.at("cluster"),
          .shared_bytes = optional_number<std::uint64_t>(json.at("shared")),
          .arguments = json.at("arg")};
}

Json json_of(const std::vector<Suppression>& suppressions) {
  Json json = Json::array();
  for (const Suppression& suppression : suppressions) {
    json.push_back({{"kind", suppression.kind}, {"file", suppression.file}, {"line", suppression.line}});
  }
  return json;
}

void read_first_format(const Json& json, Trace& trace) {
  if (json.at("checksum") != trace_checksum(json))
    throw InputError("it is damaged: its content does not match its checksum");
  trace.target.names.push_back(json.at("target"));
  trace.target.assignments = json.at("set");
  trace.program = {
      .kernel = json.at("kernel"), .source_hash = json.at("source_hash"), .inputs_hash = json.at("inputs_hash")};
  trace.finding_codes = json.at("findings");
  Options& options = trace.options;
  options.seed = any_whole_number(json.at("seed"));
  if (!json.at("schedule").is_null()) options.schedule = Schedule::parse(json.at("schedule").get<std::string>());
  options.max_steps = optional_number<std::uint64_t>(json.at("max_steps"));
  options.device = device_named(json.at("device"));
  options.resident_blocks = optional_number<unsigned>(json.at("resident_blocks"));
  options.deny_warnings = json.at("deny_warnings");
  options.memory = MemoryModel::sc;  // Until the third format, every load returned the newest store.
}

/// It has all the keys of the first.
void read_second_format(const Json& json, Trace& trace) {
  read_first_format(json, trace);
  for (const Json& source : json.at("other_sources")) {
    trace.target.names.push_back(source);
  }
  trace.target.as_ptx = json.at("as_ptx");
  trace.target.nvcc_flags = json.at("nvcc_flags");
  trace.target.arguments = json.at("arguments");
  trace.target.launch = launch_in(json.at("launch"));
  trace.folder = json.at("folder");
  trace.compiler = json.at("compiler");
  for (const Json& each : json.at("suppressions")) {
    trace.options.suppressions.push_back({.kind = each.at("kind"),
                                          .file = each.at("file"),
                                          .line = optional_number<unsigned>(each.at("line")).value_or(0)});
  }
  trace.options.strategy = value_named(kStrategies, json.at("strategy"), "strategy");
  trace.place = {.index = any_whole_number(json.at("index")),
                 .expected_steps = any_whole_number(json.at("expected_steps"))};
}

void read_third_format(const Json& json, Trace& trace) {
  read_second_format(json, trace);
  trace.options.memory = value_named(kMemoryModels, json.at("memory"), "memory model");
  trace.options.progress = value_named(kProgressModels, json.at("progress"), "progress model");
  trace.options.block_order = value_named(kBlockOrders, json.at("block_order"), "block order");
}

void read_fourth_format(const Json& json, Trace& trace) {
  read_third_format(json, trace);
  trace.options.fail_fast = json.at("fail_fast");
  trace.options.baseline = json.at("baseline").get<std::set<std::string>>();
  trace.options.kernel_name = json.at("kernel_name");
  trace.options.launch_count = optional_number<std::uint64_t>(json.at("launch_count"));
  trace.place.first_epoch = optional_number<std::uint64_t>(json.at("first_epoch"));
  trace.place.last_epoch = optional_number<std::uint64_t>(json.at("last_epoch"));
  trace.fingerprint = json.at("fingerprint");
  trace.fix = json.at("fix");
  trace.fix_confirmed = json.at("fix_confirmed");
  trace.short_schedule = Schedule::parse(json.at("short_schedule").get<std::string>());
}

void read_fifth_format(const Json& json, Trace& trace) {
  read_fourth_format(json, trace);
  trace.options.gpus = static_cast<unsigned>(sim::whole_number(json.at("gpus"), sim::kMostGpus));
  if (trace.options.gpus == 0) throw InputError("it names no device");
}

/// Until the fourth format, a program was built for the trace's device, whatever architecture its flags named.
void drop_architecture_flags(Trace& trace) {
  Target& target = trace.target;
  std::vector<std::string> kept;
  for (std::span<const std::string> words = target.nvcc_flags; !words.empty();) {
    const std::optional<sim::NvccFlag> flag = sim::read_nvcc_flag(words, /*forwards_unknown=*/true);
    const std::size_t count = flag ? flag->words : 1;
    if (!flag || !sim::names_architecture(*flag)) std::ranges::copy(words.first(count), std::back_inserter(kept));
    words = words.subspan(count);
  }
  if (kept == target.nvcc_flags) return;
  target.nvcc_flags = std::move(kept);
  trace.program.inputs_hash = gpu::hash_of_inputs(target.nvcc_flags, target.arguments);
}

}  // namespace

std::string trace_checksum(Json json) {
  json.erase("checksum");
  return sim::checksum(nlohmann::json(json).dump());
}

void save_trace(const std::filesystem::path& path, const Trace& trace) {
  const Target& target = trace.target;
  const Options& options = trace.options;
  Json json{{"kind", kFormat.kind},
            {"format", kFormat.version},
            {"target", target.names.front()},
            {"other_sources", std::vector(target.names.begin() + 1, target.names.end())},
            {"set", target.assignments},
            {"as_ptx", target.as_ptx},
            {"nvcc_flags", target.nvcc_flags},
            {"arguments", target.arguments},
            {"launch", json_of(target.launch)},
            {"folder", trace.folder},
            {"kernel", trace.program.kernel},
            {"source_hash", trace.program.source_hash},
            {"inputs_hash", trace.program.inputs_hash},
            {"compiler", trace.compiler},
            {"device", model::limits_of(options.device).name},
            {"gpus", options.gpus},
            {"resident_blocks", json_of(options.resident_blocks)},
            {"memory", name_of(kMemoryModels, options.memory)},
            {"progress", name_of(kProgressModels, options.progress)},
            {"block_order", name_of(kBlockOrders, options.block_order)},
            {"max_steps", json_of(options.max_steps)},
            {"deny_warnings", options.deny_warnings},
            {"suppressions", json_of(options.suppressions)},
            {"fail_fast", options.fail_fast},
            {"baseline", options.baseline},
            {"kernel_name", options.kernel_name},
            {"launch_count", json_of(options.launch_count)},
            {"seed", options.seed},
            {"strategy", name_of(kStrategies, options.strategy)},
            {"index", trace.place.index},
            {"expected_steps", trace.place.expected_steps},
            {"first_epoch", json_of(trace.place.first_epoch)},
            {"last_epoch", json_of(trace.place.last_epoch)},
            {"findings", trace.finding_codes},
            {"fingerprint", trace.fingerprint},
            {"fix", trace.fix},
            {"fix_confirmed", trace.fix_confirmed},
            {"short_schedule", to_string(trace.short_schedule)},
            {"schedule", options.schedule ? Json(to_string(*options.schedule)) : Json()}};
  try {
    json["checksum"] = trace_checksum(json);
  } catch (const Json::type_error&) {
    throw InputError(fmt::format("cannot write {}: a name or an argument is not UTF-8", path.string()));
  }
  sim::write_file(path, sim::json_text(json));
}

Trace load_trace(const std::filesystem::path& path) {
  Trace trace;
  sim::read_json_file(path, kFormat, [&](const Json& json) {
    constexpr std::array kReaders{read_first_format, read_second_format, read_third_format, read_fourth_format,
                                  read_fifth_format};
    const auto format = json.at("format").get<std::size_t>();
    kReaders.at(format - 1)(json, trace);
    if (format < 4) drop_architecture_flags(trace);
    // Until then, a kernel file was known by its compiled code, which changes with gridlock's headers.
    trace.can_tell_changes = format >= 4 || !sim::is_kernel_file(trace.target.names.front());
  });
  return trace;
}

}  // namespace gridlock::cli
