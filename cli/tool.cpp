#include "cli/tool.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/shipped.hpp"
#include "model/device.hpp"
#include "sim/loader/variables.hpp"
#include "sim/os/environment.hpp"
#include "sim/os/nvcc_flags.hpp"
#include "sim/os/tool_calls.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): this process has one thread.
namespace gridlock::cli {
namespace {

std::optional<Device> device_for_tools() {
  for (const model::DeviceLimits& each : model::all_devices()) {
    if (each.name == sim::environment_value(sim::kToolDeviceVariable)) return each.device;
  }
  return std::nullopt;
}

std::vector<std::string> nvcc_call(const ToolCommand& command, const std::filesystem::path& stand_ins) {
  // gridlock asks this nvcc for its version and its flags, and those calls must not come back here.
  const std::string gridlock(sim::environment_value(sim::kToolsVariable).value_or(""));
  unsetenv(sim::kToolsVariable);
  setenv("GRIDLOCK_NVCC", command.file.c_str(), 1);
  std::vector<std::string> words = sim::nvcc_call_for_simulator(command.words, device_for_tools());
  if (words != command.words && sim::find_stand_ins(sim::release_in(sim::version_of_nvcc(command.file))) != stand_ins) {
    throw InputError(fmt::format(
        "the build calls an nvcc of another release of CUDA than `gridlock exec` found; set GRIDLOCK_NVCC={}",
        command.file));
  }
  setenv(sim::kToolsVariable, gridlock.c_str(), 1);
  for (const std::string& entry : sim::own_headers_entries()) {
    setenv(entry.substr(0, entry.find('=')).c_str(), entry.substr(entry.find('=') + 1).c_str(), 1);
  }
  return words;
}

}  // namespace

std::vector<std::string> environment_for_tools(std::optional<Device> device) {
  const std::string gridlock = std::filesystem::read_symlink(kOwnProgram);
  const std::string_view name = device ? model::limits_of(*device).name : "";
  const std::string mark = fmt::format("gridlock-{}-{}", GRIDLOCK_VERSION, name);
  return {fmt::format("{}={}", sim::kToolsVariable, gridlock), fmt::format("{}={}", sim::kToolDeviceVariable, name),
          fmt::format("{}={}", sim::kCcacheVariable, mark), fmt::format("{}={}", sim::kSccacheVariable, mark)};
}

ExitStatus execute(const ToolCommand& command) {
  const std::filesystem::path stand_ins = sim::environment_value(sim::kStandInsVariable).value_or("");
  std::vector<std::string> words =
      command.is_nvcc ? nvcc_call(command, stand_ins) : sim::linker_call_for_simulator(command.words, stand_ins);
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  setenv(sim::kToolProcessVariable, std::to_string(getpid()).c_str(), 1);
  execv(command.file.c_str(), pointers.data());
  throw InputError(fmt::format("cannot run {}: {}", command.file, std::generic_category().message(errno)));
}

}  // namespace gridlock::cli
// NOLINTEND(concurrency-mt-unsafe)
