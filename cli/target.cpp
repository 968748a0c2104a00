#include "cli/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include "gpu/scenarios/scenario.hpp"
#include "sim/base/files.hpp"
#include "sim/os/build.hpp"
#include "sim/targets/kernel/kernel_file.hpp"
#include "sim/targets/litmus/parser.hpp"

namespace gridlock::cli {
namespace {

bool is_elf_file(const std::string& file) {
  std::string start(4, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF";
}

TargetKind kind_by_name(const std::string& name) {
  if (sim::is_kernel_file(name)) return TargetKind::kernel_file;
  if (sim::is_build_input(name)) return TargetKind::sources;
  if (sim::extension_of(name) == ".ptx") return TargetKind::ptx;
  if (litmus::is_litmus_file(name)) return TargetKind::litmus;
  std::error_code error;
  const bool is_scenario = std::ranges::count(scenarios::all(), name, &scenarios::Scenario::name) != 0;
  if (is_scenario || !std::filesystem::exists(name, error)) return TargetKind::scenario;
  if (std::filesystem::is_regular_file(name, error) && is_elf_file(name)) return TargetKind::executable;
  throw InputError(
      fmt::format("{} is not a .cu file, a .ptx file, a .litmus file, a .kernel.cpp file or a program. To check what a "
                  "script runs, use `gridlock exec -- COMMAND`",
                  name));
}

/// The first that was given, or an empty string.
std::string bare_option_in(const sim::BareLaunch& launch) {
  const std::array<std::pair<bool, const char*>, 7> options{{{!launch.kernel.empty(), "--kernel"},
                                                             {!launch.grid.empty(), "--grid"},
                                                             {!launch.block.empty(), "--block"},
                                                             {!launch.cluster.empty(), "--cluster"},
                                                             {launch.shared_bytes.has_value(), "--shared"},
                                                             {!launch.arguments.empty(), "--arg"},
                                                             {!launch.dumps.empty(), "--dump"}}};
  for (const auto& [is_given, name] : options) {
    if (is_given) return name;
  }
  return {};
}

}  // namespace

TargetKind kind_of(const Target& target) {
  const std::string& name = target.names.front();
  const TargetKind kind = kind_by_name(name);
  if (kind == TargetKind::scenario) scenarios::find(name);
  if (kind != TargetKind::sources && target.names.size() > 1) {
    throw InputError(
        fmt::format("`{}` is an unexpected argument: only source files can be given several at a time, and a program's "
                    "arguments follow --",
                    target.names[1]));
  }
  const auto refuse = [&](const std::string& option, std::string_view owner) {
    throw InputError(fmt::format("{} does not apply to {}; it is for {}", option, name, owner));
  };
  if (kind != TargetKind::scenario && !target.assignments.empty()) refuse("--set", "scenarios");
  if (kind != TargetKind::scenario && target.as_ptx) refuse("--as-ptx", "scenarios");
  if (kind != TargetKind::sources && !target.nvcc_flags.empty()) refuse(target.nvcc_flags.front(), "source files");
  if (kind != TargetKind::sources && kind != TargetKind::executable && !target.arguments.empty()) {
    refuse("-- " + target.arguments.front(), "programs");
  }
  if (const std::string option = bare_option_in(target.launch); kind != TargetKind::ptx && !option.empty()) {
    refuse(option, ".ptx files");
  }
  return kind;
}

}  // namespace gridlock::cli
