#include "cli/checkable.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <iostream>
#include <memory>

#include "cli/interruption.hpp"
#include "cli/output.hpp"
#include "cli/shipped.hpp"
#include "gpu/compare/program_identity.hpp"
#include "gpu/scenarios/as_ptx.hpp"
#include "gpu/scenarios/scenario.hpp"
#include "sim/base/files.hpp"
#include "sim/os/build.hpp"
#include "sim/os/file_use.hpp"
#include "sim/os/libraries.hpp"
#include "sim/os/orphans.hpp"
#include "sim/program/program_target.hpp"
#include "sim/program/ptxas.hpp"
#include "sim/report/sources.hpp"
#include "sim/targets/kernel/kernel_file.hpp"
#include "sim/targets/program/built_program.hpp"

namespace gridlock::cli {
namespace {

using UseTarget = std::function<void(sim::Target&)>;

void use_program(sim::HostProgram program, const Options& options, const UseTarget& use) {
  sim::ProgramTarget target(std::move(program), options);
  use(target);
}

void use_on_fibers(const scenarios::Program& program, Options options, const UseTarget& use) {
  options.invariant = program.invariant;
  sim::KernelTarget target({program.call, program.launch, options});
  use(target);
}

Checkable prepare_scenario(Target target) {
  const scenarios::Scenario& scenario = scenarios::find(target.names.front());
  const scenarios::Settings settings = scenarios::settings_for(scenario, target.assignments);
  const scenarios::Program program = scenario.build(settings);
  target.assignments.clear();
  for (const auto& [name, value] : settings) {
    target.assignments.push_back(fmt::format("{}={}", name, value));
  }
  const auto with_target = [program, as_ptx = target.as_ptx](const Options& options, const UseTarget& use) {
    const auto with_sources = [&](sim::Target& own) {
      own.read_source = scenarios::built_in_sources(program);
      use(own);
    };
    as_ptx ? use_program({scenarios::execution_as_ptx(program, options)}, options, with_sources)
           : use_on_fibers(program, options, with_sources);
  };
  const auto finish = [program, name = scenario.name](Report& report) {
    report.launch = program.launch;
    report.title = name;
  };
  return {.target = target,
          .identity = gpu::identify_program(program.call, program.kernel, program.launch),
          .with_target = with_target,
          .finish = finish};
}

sim::HostProgram built_program(const sim::Build& build, const Target& target, int output) {
  const bool may_use_files = sim::may_use_files(build.executable);
  const auto program = std::make_shared<sim::BuiltProgram>(
      sim::BuiltProgram::Settings{.command = sim::command_line(build, target.arguments),
                                  .environment = sim::environment_for(build.stand_ins),
                                  .output = output,
                                  .may_start_processes = may_use_files});
  return {.execute = [program](const sim::RunRequest& request) { return program->run(request); },
          .briefing = [program] { return program->briefing(); },
          .follow = [program](const std::string& briefing) { program->follow(briefing); },
          .may_use_files = may_use_files,
          .may_launch_nothing = target.may_launch_nothing};
}

Checkable prepare_built(const Target& target, sim::Build built, int output) {
  const auto build = std::make_shared<sim::Build>(std::move(built));
  const auto with_target = [=](const Options& options, const UseTarget& use) {
    const sim::OrphanSweep sweep;
    use_program(built_program(*build, target, output), options, use);
  };
  const auto finish = [=](Report& report) {
    if (build->architecture.note) report.assumptions.push_back(*build->architecture.note);
    name_as_typed(report, target);
  };
  return {.target = target,
          .identity = gpu::identify_build(*build, target.nvcc_flags, target.arguments),
          .compiler = build->compiler,
          .prints = true,
          .with_target = with_target,
          .finish = finish};
}

Checkable prepare_sources(const Target& target, std::optional<Device> device, int output) {
  sim::Build build = sim::build_program(
      {.sources = target.names, .flags = target.nvcc_flags, .device = device, .should_stop = was_interrupted});
  std::cerr << sim::printable(build.warnings);
  if (build.architecture.note) std::cerr << "note: " << *build.architecture.note << '\n';
  const Device built_for = build.architecture.device;
  Checkable checkable = prepare_built(target, std::move(build), output);
  checkable.device = built_for;
  return checkable;
}

Checkable prepare_executable(const Target& target, int output) {
  sim::Linkage linkage = sim::require_checkable(target.names.front());
  sim::Build build{.executable = std::filesystem::absolute(target.names.front()),
                   .stand_ins = std::move(linkage.stand_ins),
                   .own_files = std::move(linkage.own)};
  build.own_files.push_back(build.executable);
  return prepare_built(target, std::move(build), output);
}

/// Only the first run of all ranks prints.
sim::HostProgram bare_program(const sim::BareProgram& program, std::FILE* stream) {
  const auto unused = std::make_shared<std::atomic<std::FILE*>>(stream);
  const auto execute = [&program, unused](const sim::RunRequest& request) {
    return program.run(
        request, {.output = unused->exchange(nullptr), .resources_of = sim::ask_ptxas, .looks_at_results = false});
  };
  return {.execute = execute, .follow = [unused](const std::string& /*briefing*/) { *unused = nullptr; }};
}

Checkable prepare_ptx(const Target& target, int output) {
  const std::string& file = target.names.front();
  const auto program =
      std::make_shared<const sim::BareProgram>(sim::read_text_file(file, sim::kMaxFileBytes), file, target.launch);
  std::FILE* const stream = output == STDOUT_FILENO ? stdout : stderr;
  const auto with_target = [=](const Options& options, const UseTarget& use) {
    use_program(bare_program(*program, stream), options, use);
  };
  const auto finish = [=](Report& report) {
    name_as_typed(report, target);
    std::fflush(stdout);
    program->write_dumps();
  };
  return {.target = target,
          .identity = {.kernel = {}, .source_hash = program->checksum(), .inputs_hash = {}},
          .prints = true,
          .with_target = with_target,
          .finish = finish};
}

Checkable prepare_kernel_file(const Target& target) {
  const sim::KernelFile kernel = sim::load_kernel_file({.file = target.names.front(), .headers = shipped_headers()});
  return {.target = target,
          .identity = {.kernel = {}, .source_hash = kernel.hash, .inputs_hash = {}},
          .with_target = std::bind_front(&sim::KernelFile::with_target, kernel),
          .finish = [target](Report& report) { name_as_typed(report, target); }};
}

}  // namespace

sim::SearchReport Checkable::check(const Options& options, const Checking& checking) const {
  sim::SearchReport report;
  {
    ProgressBar progress(target.names.front());
    Options own = prints ? progress.attached_after_first_schedule(options) : progress.attached_to(options);
    with_target(own, [&](sim::Target& made) { report = checking(made, own); });
  }
  finish(report);
  return report;
}

Checkable prepare(const Target& target, std::optional<Device> device, int output) {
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
  sim::shorten_paths(report);
}

}  // namespace gridlock::cli
