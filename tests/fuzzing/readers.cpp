#include "tests/fuzzing/readers.hpp"

#include <sys/mman.h>

#include <functional>
#include <map>

#include "cli/baseline.hpp"
#include "cli/trace.hpp"
#include "gpu/compare/program_recording.hpp"
#include "gpu/fuzz/recording.hpp"
#include "gpu/litmus/observations.hpp"
#include "sim/base/files.hpp"
#include "sim/base/unsupported.hpp"
#include "sim/os/descriptor.hpp"
#include "sim/ptx/interpreter.hpp"
#include "sim/report/suppression_file.hpp"
#include "sim/targets/litmus/parser.hpp"

namespace gridlock::testing_support {
namespace {

struct MemoryFile {
  explicit MemoryFile(std::string_view bytes) { sim::write_all(descriptor.get(), bytes); }

  sim::Descriptor descriptor{memfd_create("input", MFD_CLOEXEC), "memfd_create"};
  std::string path = "/proc/self/fd/" + std::to_string(descriptor.get());
};

bool is_accepted(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const InputError&) {
    return false;
  } catch (const sim::Unsupported&) {
    return false;
  }
}

bool reads_ptx(std::string_view bytes) {
  return is_accepted([&] {
    ptx::LoadedModule module{ptx::parse(bytes, "input.ptx")};
    module.addresses.resize(module.syntax.variables.size());
    ptx::Tables tables;
    for (std::uint32_t index = 0; index < module.syntax.functions.size(); ++index) {
      const ptx::Function& function = module.syntax.functions[index];
      if (function.is_kernel && function.has_body) ptx::decode_kernel(module, index, tables);
    }
  });
}

bool reads_litmus(std::string_view bytes) {
  return is_accepted([&] { litmus::parse(bytes, "input.litmus"); });
}

/// With a right checksum, or no change would get past that.
bool reads_trace(std::string_view bytes) {
  return is_accepted([&] {
    sim::read_json_file(MemoryFile(bytes).path, {.kind = "trace", .version = 4}, [](sim::Json json) {
      json["checksum"] = cli::trace_checksum(json);
      cli::load_trace(MemoryFile(json.dump()).path);
    });
  });
}

bool reads_recording(std::string_view bytes) {
  static const axiomatic::Program kTest = litmus::read_program(GRIDLOCK_SOURCE_DIR "/examples/relaxed.litmus");
  const MemoryFile file(bytes);
  const auto read_observations = [](const sim::Json& json) { gpu::observations_of(kTest, json); };
  return is_accepted([&] { gpu::load_recording(file.path); }) ||
         is_accepted([&] { gpu::load_program_recording(file.path); }) ||
         is_accepted([&] { launch_diff::load_launch_recording(file.path); }) ||
         is_accepted([&] { fuzz::load_recording(file.path); }) ||
         is_accepted([&] { sim::read_json_file(file.path, {"litmus recording", 1}, read_observations); });
}

bool reads_baseline(std::string_view bytes) {
  return is_accepted([&] { cli::read_baseline(MemoryFile(bytes).path); });
}

bool reads_suppressions(std::string_view bytes) {
  return is_accepted([&] { sim::read_suppressions(MemoryFile(bytes).path); });
}

}  // namespace

bool reads(std::string_view reader, std::string_view bytes) {
  static const std::map<std::string_view, bool (*)(std::string_view)> kReaders{
      {"ptx", reads_ptx},           {"litmus", reads_litmus},
      {"trace", reads_trace},       {"recording", reads_recording},
      {"baseline", reads_baseline}, {"suppressions", reads_suppressions}};
  return kReaders.at(reader)(bytes);
}

}  // namespace gridlock::testing_support
