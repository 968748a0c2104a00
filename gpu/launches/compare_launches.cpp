#include "gpu/launches/compare_launches.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/launches/launch_judge.hpp"
#include "sim/base/files.hpp"
#include "sim/device/modules.hpp"
#include "sim/report/context.hpp"

namespace gridlock::launch_diff {
namespace {

std::string name_in_reports(const sim::CapturedLaunch& launch) {
  return fmt::format("`{}`", sim::short_kernel_name(launch.kernel));
}

/// Keeps a recording small. A buffer that the launch has not changed needs no bytes, and a large one that agrees now
/// only needs to be recognised later.
void drop_known_bytes(GpuRuns& runs, const sim::CapturedLaunch& launch, const SimulatedLaunch& simulated) {
  constexpr std::size_t kBytesAlwaysKept = 1024;
  const bool has_one_result = simulated.results().size() == 1;
  std::set<GpuResult> shorter;
  for (GpuResult result : runs.results) {
    for (std::size_t index = 0; index < result.size(); ++index) {
      const std::string& before = launch.buffers[index].bytes;
      const bool agrees = has_one_result && result[index].bytes == (*simulated.results().begin())[index].bytes;
      if (result[index].bytes == before || (agrees && before.size() > kBytesAlwaysKept)) result[index].bytes.reset();
    }
    shorter.insert(std::move(result));
  }
  runs.results = std::move(shorter);
}

Finding disagreement_in(const sim::CapturedLaunch& launch, const std::string& gpu, const std::string& detail) {
  Finding finding{.kind = FindingClass::assertion,
                  .code = "disagreement",
                  .message = fmt::format("after {}, {}", name_in_reports(launch), detail),
                  .fix =
                      "the GPU's result counts as correct: if the kernel does nothing that CUDA leaves undefined, "
                      "either gridlock or the compiler is wrong",
                  .kernel = sim::kernel_name_without_parameters(launch.kernel)};
  if (launch.line) {
    finding.roles = {{.who = fmt::format("on the {}", gpu),
                      .notes = {{.location = *launch.line, .text = "launches " + to_string(launch.shape)}}}};
  }
  return sim::with_locations(std::move(finding));
}

class LaunchComparer {
 public:
  LaunchComparer(const sim::CapturedLaunches& captured, const GpuSide& side, const Options& options,
                 const AddressLayouts& layouts)
      : captured_(captured), side_(side), layouts_(layouts), options_(options), deadline_(options) {
    std::ranges::transform(captured.modules, std::back_inserter(modules_), portable_ptx);
  }

  sim::LaunchComparison run() {
    try {
      for (const sim::CapturedLaunch& launch : captured_.launches) {
        compare(launch);
        if (result_.disagreement || result_.failure) break;
      }
    } catch (const gpu::GpuError& error) {
      result_.has_gpu_failed = !result_.gpu.empty();
      result_.failure = fmt::format(
          "{}: {}", result_.has_gpu_failed ? "the GPU could not run a launch" : "there is no GPU to compare with",
          error.what());
    } catch (const InputError& error) {
      result_.bad_input = error.what();
    }
    if (captured_.beyond_limit != 0) {
      result_.left_out.push_back(
          fmt::format("only the first {} launches were compared with a GPU", captured_.launches.size()));
    }
    return std::move(result_);
  }

 private:
  void compare(const sim::CapturedLaunch& launch) {
    if (!launch.obstacle.empty()) return leave_out(launch, launch.obstacle);
    LaunchRecording& recording = side_.recording_of(launch);
    if (!recording.gpu.name.empty()) {
      result_.gpu = to_string(recording.gpu);
      options_.device = gpu::device_like(recording.gpu);
    }
    std::optional<std::string> obstacle;
    for (const sim::CapturedLaunch& form : portable_forms(launch)) {
      SimulatedLaunch simulated(form, modules_.at(form.module), layouts_, options_, deadline_);
      if (deadline_.has_passed()) {
        result_.failure = sim::why_time_is_up(options_) + " while launches were being compared with a GPU";
        return;
      }
      if (!simulated.obstacle()) return compare(form, simulated, recording.launches);
      if (!obstacle) obstacle = simulated.obstacle();
    }
    leave_out(launch, obstacle.value_or(""));
  }

  void compare(const sim::CapturedLaunch& portable, SimulatedLaunch& simulated, RecordedLaunches& recorded) {
    const std::string key = key_of_launch(portable);
    if (!recorded.contains(key)) {
      if (side_.launcher == nullptr) {
        result_.failure =
            fmt::format("there is no recording of {} with this code, shape and data ({}); record it on a GPU",
                        name_in_reports(portable), to_string(portable.shape));
        return;
      }
      GpuRuns runs = side_.launcher->run(portable, modules_.at(portable.module), side_.runs);
      result_.has_gpu_failed = !runs.error.empty();
      drop_known_bytes(runs, portable, simulated);
      recorded[key] = std::move(runs);
    }
    add(portable, judge_launch(portable, simulated, recorded.at(key)));
  }

  void add(const sim::CapturedLaunch& launch, const LaunchJudgement& judgement) {
    switch (judgement.kind) {
      case LaunchJudgement::Kind::nearly_equal: ++result_.nearly_equal; [[fallthrough]];
      case LaunchJudgement::Kind::equal: ++result_.agreed; break;
      case LaunchJudgement::Kind::undecided:
        if (undecided_kernels_.insert(launch.kernel).second)
          result_.undecided.push_back(fmt::format("after {}, {}", name_in_reports(launch), judgement.detail));
        break;
      case LaunchJudgement::Kind::different:
        result_.disagreement = disagreement_in(launch, result_.gpu, judgement.detail);
    }
  }

  void leave_out(const sim::CapturedLaunch& launch, const std::string& reason) {
    std::string text = fmt::format("{} was not compared with a GPU: {}", name_in_reports(launch), reason);
    if (std::ranges::count(result_.left_out, text) == 0) result_.left_out.push_back(std::move(text));
  }

  const sim::CapturedLaunches& captured_;
  const GpuSide& side_;
  const AddressLayouts& layouts_;
  Options options_;
  sim::Deadline deadline_;
  std::vector<std::string> modules_;
  std::set<std::string> undecided_kernels_;
  sim::LaunchComparison result_;
};

}  // namespace

sim::LaunchComparison compare_launches(const sim::CapturedLaunches& captured, const GpuSide& side,
                                       const Options& options, const AddressLayouts& layouts) {
  return LaunchComparer(captured, side, options, layouts).run();
}

}  // namespace gridlock::launch_diff
