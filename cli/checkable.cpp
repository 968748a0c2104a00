#include "cli/checkable.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <iostream>
#include <memory>

#include "cli/output.hpp"
#include "cli/shipped.hpp"
#include "gpu/compare/program_identity.hpp"
#include "gpu/scenarios/as_ptx.hpp"
#include "gpu/scenarios/scenario.hpp"
#include "sim/kernel_file/kernel_file.hpp"
#include "sim/program/built_program.hpp"
#include "sim/report/files.hpp"
#include "sim/report/sources.hpp"
#include "sim/toolchain/build.hpp"
#include "sim/toolchain/libraries.hpp"
#include "sim/toolchain/registers.hpp"

namespace gridlock::cli {
namespace {

using Place = std::optional<sim::SchedulePlace>;

sim::ProgramReport check_execution(const sim::Execution& execute, const Target& target, const Options& options,
                                   const Place& place) {
  ProgressBar progress(target.names.front());
  const Options watched = progress.attached_after_first_schedule(options);
  sim::ProgramReport report =
      place ? sim::replay_program(execute, watched, *place) : sim::search_program(execute, watched);
  name_as_typed(report, target);
  return report;
}

Checkable prepare_scenario(Target target) {
  const scenarios::Scenario& scenario = scenarios::find(target.names.front());
  const scenarios::Settings settings = scenarios::settings_for(scenario, target.assignments);
  const scenarios::Program program = scenario.build(settings);
  target.assignments.clear();
  for (const auto& [name, value] : settings) {
    target.assignments.push_back(fmt::format("{}={}", name, value));
  }
  const auto check = [&scenario, program, as_ptx = target.as_ptx](const Options& options, const Place& place) {
    ProgressBar progress(scenario.name);
    const Options watched = progress.attached_to(options);
    return as_ptx ? scenarios::check_as_ptx(program, watched, place)
                  : sim::ProgramReport{scenarios::check(program, watched)};
  };
  return {.target = target,
          .identity = gpu::identify_program(program.call, program.kernel, program.launch),
          .check = check};
}

Checkable prepare_built(const Target& target, sim::Build built, int output) {
  const auto build = std::make_shared<sim::Build>(std::move(built));
  const auto check = [target, build, output](const Options& options, const Place& place) {
    sim::BuiltProgram program({.command = sim::command_line(*build, target.arguments),
                               .environment = {sim::runtime_environment_entry()},
                               .output = output});
    return check_execution([&](const sim::Job& job) { return program.run(job); }, target, options, place);
  };
  return {.target = target,
          .identity = gpu::identify_build(*build, target.nvcc_flags, target.arguments),
          .compiler = build->compiler,
          .check = check};
}

Checkable prepare_sources(const Target& target, Device device, int output) {
  sim::Build build = sim::build_program({.sources = target.names, .flags = target.nvcc_flags, .device = device});
  std::cerr << build.warnings;
  return prepare_built(target, std::move(build), output);
}

Checkable prepare_executable(const Target& target, int output) {
  sim::Build build{.executable = std::filesystem::absolute(target.names.front())};
  build.own_files = sim::require_linked_for_simulator(target.names.front());
  build.own_files.push_back(build.executable);
  return prepare_built(target, std::move(build), output);
}

/// Only the first schedule prints.
class FirstRunPrints {
 public:
  explicit FirstRunPrints(int output) : stream_(output == STDOUT_FILENO ? stdout : stderr) {}

  sim::HostServices services() {
    return {.output = stream_.exchange(nullptr), .count_registers = sim::count_registers, .looks_at_results = false};
  }

 private:
  std::atomic<std::FILE*> stream_;
};

Checkable prepare_ptx(const Target& target, int output) {
  const std::string& file = target.names.front();
  const sim::BareProgram program(sim::read_text_file(file, sim::kMaxFileBytes), file, target.launch);
  const auto check = [target, program, output](const Options& options, const Place& place) {
    FirstRunPrints host(output);
    const auto execute = [&](const sim::Job& job) { return program.run(job, host.services()); };
    sim::ProgramReport report = check_execution(execute, target, options, place);
    std::fflush(stdout);
    program.write_dumps();
    return report;
  };
  return {.target = target,
          .identity = {.kernel = {}, .source_hash = program.checksum(), .inputs_hash = {}},
          .check = check};
}

Checkable prepare_kernel_file(const Target& target) {
  const sim::KernelFile kernel = sim::load_kernel_file({.file = target.names.front(), .headers = shipped_headers()});
  const auto check = [target, kernel](const Options& options, const Place& /*place*/) {
    ProgressBar progress(target.names.front());
    sim::ProgramReport report{kernel.check(progress.attached_to(options))};
    name_as_typed(report, target);
    return report;
  };
  return {.target = target, .identity = {.kernel = {}, .source_hash = kernel.hash, .inputs_hash = {}}, .check = check};
}

void shorten(Location& location, const std::filesystem::path& here) {
  const std::filesystem::path file = std::filesystem::path(location.file).lexically_normal();
  const std::string from_here = file.lexically_relative(here);
  location.file = from_here.empty() || from_here.starts_with("..") ? file.string() : from_here;
}

}  // namespace

Checkable prepare(const Target& target, Device device, int output) {
  const TargetKind kind = kind_of(target);
  if (kind == TargetKind::sources) return prepare_sources(target, device, output);
  if (kind == TargetKind::executable) return prepare_executable(target, output);
  if (kind == TargetKind::ptx) return prepare_ptx(target, output);
  if (kind == TargetKind::kernel_file) return prepare_kernel_file(target);
  if (kind == TargetKind::litmus) throw InputError("a litmus test has no schedule to repeat");
  return prepare_scenario(target);
}

void name_as_typed(Report& report, const Target& target) {
  report.target = target.names.front();
  const std::filesystem::path here = std::filesystem::current_path();
  sim::for_each_location(report, [&](Location& location) { shorten(location, here); });
}

}  // namespace gridlock::cli
