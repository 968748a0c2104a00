#include "sim/program/ptxas.hpp"

#include <fmt/core.h>

#include <charconv>
#include <iterator>
#include <sstream>

#include "sim/base/files.hpp"
#include "sim/os/cache.hpp"
#include "sim/os/process.hpp"
#include "sim/os/temporary_folder.hpp"
#include "sim/os/toolkit.hpp"
#include "sim/ptx/linking/linker.hpp"

namespace gridlock::sim {
namespace {

namespace fs = std::filesystem;

/// The number after the first `before` that lies at or after `from`.
std::optional<unsigned> number_after(std::string_view log, std::string_view before, std::size_t from) {
  const std::size_t digits = log.find_first_not_of(' ', std::min(log.find(before, from), log.size()) + before.size());
  if (digits == std::string_view::npos) return std::nullopt;
  unsigned number = 0;
  return std::from_chars(log.begin() + digits, log.end(), number).ec == std::errc{} ? std::optional(number)
                                                                                    : std::nullopt;
}

/// From "Compiling entry function 'NAME'" and "Used 14 registers", and "Function properties for NAME\n  8 bytes stack".
std::optional<KernelResources> resources_in(std::string_view log, const std::string& kernel) {
  constexpr std::string_view kFunction = "Function properties for ";
  // nvlink's count includes the functions that the kernel calls in other units.
  const std::size_t linked = log.find(fmt::format("{}'{}'", kFunction, kernel));
  const std::optional<unsigned> registers =
      linked != std::string_view::npos
          ? number_after(log, "used ", linked)
          : number_after(log, "Used ", log.find(fmt::format("entry function '{}'", kernel)));
  if (!registers) return std::nullopt;
  KernelResources resources{.registers = *registers};
  for (std::size_t at = log.find(kFunction); at != std::string_view::npos; at = log.find(kFunction, at)) {
    at += kFunction.size();
    resources.frame_bytes.emplace(log.substr(at, log.find('\n', at) - at), number_after(log, "\n", at).value_or(0));
  }
  return resources;
}

using Command = std::vector<std::string>;

bool is_relocatable(const ModuleText& module) {
  return module.ptxas_options.find("--compile-only") != std::string::npos || ptx::units_of(module.ptx).size() > 1;
}

/// ptxas compiles one kernel of a whole program. Relocatable code is compiled whole, and then linked.
std::vector<Command> commands_for(const fs::path& ptxas, const ModuleText& module, const std::string& kernel,
                                  const std::string& architecture, const fs::path& folder) {
  const fs::path toolkit = fs::canonical(ptxas).parent_path().parent_path();
  std::vector<Command> commands;
  Command link{toolkit / "bin/nvlink", "-v", "-arch",         architecture, "-o", folder / "cubin", "-L",
               toolkit / "lib64",      "-L", toolkit / "lib", "-lcudadevrt"};
  for (const std::string_view unit : ptx::units_of(module.ptx.substr(0, module.ptx.find('\0')))) {
    const std::string stem = folder / std::to_string(commands.size());
    write_file(stem + ".ptx", unit);
    Command& command =
        commands.emplace_back(Command{ptxas, "-v", "-arch", architecture, stem + ".ptx", "-o", stem + ".cubin"});
    std::istringstream options(module.ptxas_options);
    std::copy_if(std::istream_iterator<std::string>(options), {}, std::back_inserter(command),
                 [](const std::string& option) { return option != "--compile-only"; });
    command.push_back(is_relocatable(module) ? "--compile-only" : "--entry=" + kernel);
    link.push_back(stem + ".cubin");
  }
  if (is_relocatable(module)) commands.push_back(std::move(link));
  return commands;
}

std::string ptxas_log(const fs::path& ptxas, const ModuleText& module, const std::string& kernel, unsigned capability) {
  const std::string architecture = "sm_" + architecture_of(capability);
  const std::string key =
      fmt::format("{} {} {} {} {} {} {}", ptxas.string(), fs::file_size(ptxas),
                  fs::last_write_time(ptxas).time_since_epoch().count(), architecture,
                  is_relocatable(module) ? "" : kernel, quick_hash(module.ptx), module.ptxas_options);
  const std::string name = quick_hash(key) + ".ptxas";
  const Cache cache;
  if (std::optional<std::string> log = cache.read(name)) return *std::move(log);

  const TemporaryFolder scratch;
  std::string log;
  for (const Command& command : commands_for(ptxas, module, kernel, architecture, scratch.path())) {
    const ProcessResult result = run_process({.command = command, .time_limit = std::chrono::minutes(2)});
    if (result.ending != ProcessResult::Ending::exited) return "";
    log += result.output.text + result.errors.text;
    if (result.succeeded()) continue;
    log.clear();
    break;
  }
  // A refusal is kept too, or every schedule would ask again.
  write_file(scratch.path() / name, log);
  cache.store(name, scratch.path() / name);
  return log;
}

}  // namespace

std::optional<KernelResources> ask_ptxas(const ModuleText& module, const std::string& kernel,
                                         unsigned compute_capability) {
  try {
    const std::optional<fs::path> ptxas = find_ptxas();
    return ptxas ? resources_in(ptxas_log(*ptxas, module, kernel, compute_capability), kernel) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace gridlock::sim
