#include "gpu/compare/program_diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "gpu/compare/program_identity.hpp"
#include "gpu/compare/program_launches.hpp"
#include "gpu/compare/program_outcomes.hpp"
#include "sim/base/deadline.hpp"
#include "sim/base/files.hpp"
#include "sim/base/unsupported.hpp"
#include "sim/os/libraries.hpp"
#include "sim/program/program_target.hpp"
#include "sim/report/json.hpp"
#include "sim/report/sources.hpp"
#include "sim/targets/program/built_program.hpp"

namespace gridlock::gpu {
namespace {

/// On top of what the simulator took for all of its schedules. Most of it is for the driver to start.
constexpr std::chrono::seconds kTimeOnGpu{10};

ProgramOutcome outcome_of(const sim::ProcessResult& run) {
  if (run.output.is_cut) {
    throw sim::Unsupported(
        fmt::format("the program prints over {} MiB, which is too much to compare", sim::Printed::kMostBytes >> 20));
  }
  return {.ending = describe_ending(run), .output = sim::Json::parse(sim::json_text(run.output.text))};
}

class ProgramDiff {
 public:
  ProgramDiff(sim::BuildRequest request, const std::vector<std::string>& arguments, const DiffOptions& options)
      : request_(std::move(request)), arguments_(arguments), options_(options) {}

  DiffReport run() {
    const std::string no_gpu = find_gpu();
    const sim::Build build = sim::build_program(request_);
    sim::BuiltProgram program(settings_for(build));
    simulate(program, build);
    if (build.architecture.note) report_.simulation.assumptions.push_back(*build.architecture.note);
    const Report& simulation = report_.simulation;
    if (!simulation.findings.empty()) {
      return ended(Agreement::faulty,
                   simulation.findings.front().code + ": it could hang or fault a GPU, so it was not launched");
    }
    if (simulation.inconclusive_reason) {
      return ended(Agreement::inconclusive,
                   fmt::format("it was not launched, as it is not known to end: {}", *simulation.inconclusive_reason));
    }
    if (!no_gpu.empty()) return ended(Agreement::inconclusive, no_gpu);
    const ProgramIdentity identity = identify_build(build, request_.flags, arguments_);
    if (options_.recorded && recording_.program != identity) {
      return ended(
          Agreement::inconclusive,
          "the recording is stale: it was made with different source, flags or arguments; record it again on a GPU");
    }
    if (!options_.recorded) {
      recording_.program = identity;
      run_on_gpu(program.input());
    }
    const sim::LaunchComparison launches = compare_buffers(program);
    if (sim::is_interrupted(options_.search))
      return ended(Agreement::inconclusive, sim::why_time_is_up(options_.search));
    if (options_.record && !options_.recorded) save_program_recording(*options_.record, recording_);
    compare_outcomes(simulated_, recording_.runs, report_);
    add_launches_to_report(launches, report_);
    return std::move(report_);
  }

 private:
  DiffReport ended(Agreement agreement, std::string detail) {
    report_.agreement = agreement;
    report_.detail = std::move(detail);
    return std::move(report_);
  }

  /// Returns why there is none. That matters only after the simulation, whose findings come first.
  std::string find_gpu() {
    std::error_code error;
    if (options_.recorded && !std::filesystem::exists(*options_.recorded, error)) {
      return fmt::format("there is no recording {}", options_.recorded->string());
    }
    try {
      if (options_.recorded) {
        recording_ = load_program_recording(*options_.recorded);
      } else {
        recording_.gpu = identify_gpu();
      }
    } catch (const GpuError& missing) {
      return fmt::format("the simulator found nothing, but there is no GPU to compare with: {}", missing.what());
    }
    report_.card = to_string(recording_.gpu);
    request_.device = device_like(recording_.gpu);
    return {};
  }

  sim::BuiltProgram::Settings settings_for(const sim::Build& build) {
    const auto observe = [this](const sim::RunRequest& request, const sim::ProcessResult& run) {
      const std::scoped_lock lock(mutex_);
      if (request.place.index == 0) {
        simulated_.first = outcome_of(run);
      } else {
        simulated_.others.insert(outcome_of(run));
      }
    };
    // An exit status is compared and not judged, so that the search for a hang goes on past it.
    return {.command = sim::command_line(build, arguments_),
            .environment = build.stand_ins.empty() ? std::vector<std::string>() : sim::environment_for(build.stand_ins),
            .output = std::nullopt,
            .errors = std::nullopt,
            .may_exit_with_any_status = true,
            .observe = observe};
  }

  void simulate(sim::BuiltProgram& program, const sim::Build& build) {
    search_.device = build.architecture.device;
    const auto start = std::chrono::steady_clock::now();
    report_.simulation =
        sim::search_program([&](const sim::RunRequest& request) { return program.run(request); }, search_);
    simulated_for_ = std::chrono::steady_clock::now() - start;
    const std::string with_its_ptx = sim::read_source_file(build.executable).value_or("");
    simulated_.kernels_print = with_its_ptx.find(") vprintf") != std::string::npos;
  }

  sim::LaunchComparison compare_buffers(sim::BuiltProgram& program) {
    const auto has_exited = [](const ProgramOutcome& run) { return run.ending.starts_with("exited"); };
    if (!std::ranges::all_of(recording_.runs, has_exited)) return {};
    const sim::RunResult run = program.run({.options = search_, .captures_launches = true});
    if (const std::optional<std::string> doubt = sim::doubt_about_capture(run)) return {.failure = doubt};
    try {
      return compare_launches_of_program(sim::decode_launches(run.captured_launches), options_, recording_);
    } catch (const GpuError& error) {
      return {.failure = error.what()};
    }
  }

  void run_on_gpu(sim::InputSpool& input) {
    request_.gpu = recording_.gpu.compute_capability;
    const sim::Build build = sim::build_program(request_);
    recording_.compiler = build.compiler;
    while (recording_.runs.size() < options_.runs && !sim::is_interrupted(options_.search)) {
      const sim::ProcessResult run = sim::run_process({.command = sim::command_line(build, arguments_),
                                                       .time_limit = kTimeOnGpu + simulated_for_,
                                                       .input = &input});
      recording_.runs.push_back(outcome_of(run));
      if (run.ending != sim::ProcessResult::Ending::exited) break;
    }
  }

  sim::BuildRequest request_;
  const std::vector<std::string>& arguments_;
  const DiffOptions& options_;
  Options search_ = options_.search;
  ProgramRecording recording_;
  std::mutex mutex_;
  SimulatedOutcomes simulated_;
  std::chrono::duration<double> simulated_for_{};
  DiffReport report_;
};

}  // namespace

DiffReport diff_program(sim::BuildRequest request, const std::vector<std::string>& arguments,
                        const DiffOptions& options) {
  return ProgramDiff(std::move(request), arguments, options).run();
}

}  // namespace gridlock::gpu
