#include "gpu/compare/program_launches.hpp"

#include <cstdio>

#include "gpu/hardware/child_process.hpp"
#include "gpu/launches/compare_launches.hpp"

namespace gridlock::gpu {

sim::LaunchComparison compare_launches_of_program(const sim::CapturedLaunches& captured, const DiffOptions& options,
                                                  ProgramRecording& recording) {
  if (options.recorded && !recording.launches)
    return {.left_out = {"no buffers were compared, because the recording has format 1"}};
  launch_diff::LaunchRecording launches{.gpu = recording.gpu,
                                        .launches = recording.launches.value_or(launch_diff::RecordedLaunches{})};
  const auto compare = [&](launch_diff::GpuLauncher* launcher) {
    const auto recording_of = [&](const sim::CapturedLaunch& /*launch*/) -> auto& { return launches; };
    sim::LaunchComparison comparison = launch_diff::compare_launches(
        captured, {.recording_of = recording_of, .launcher = launcher, .runs = options.runs}, options.search);
    if (comparison.bad_input) throw InputError(*comparison.bad_input);
    return comparison;
  };
  if (options.recorded) return compare(nullptr);
  const sim::Json reply = in_child_process([&] {
    // The program's own runs have shown what its kernels print.
    if (std::freopen("/dev/null", "w", stdout) == nullptr) throw GpuError("/dev/null cannot be opened");
    launch_diff::GpuLauncher launcher;
    const std::string comparison = sim::encode_comparison(compare(&launcher));
    return sim::Json{{"comparison", sim::Json::binary({comparison.begin(), comparison.end()})},
                     {"launches", launch_diff::json_of_launches(launches.launches)}};
  });
  recording.launches = launch_diff::launches_in(reply.at("launches"));
  const std::vector<std::uint8_t>& comparison = reply.at("comparison").get_binary();
  return sim::decode_comparison({comparison.begin(), comparison.end()});
}

void add_launches_to_report(const sim::LaunchComparison& launches, DiffReport& report) {
  if (launches.disagreement) {
    report.agreement = Agreement::disagree;
    report.detail = launches.disagreement->message;
    return;
  }
  if (launches.agreed != 0) report.detail += "; " + sim::describe_agreement(launches);
  for (const std::string& text : launches.left_out) {
    report.detail += "; " + text;
  }
  // The output has been compared all the same, and it shows what the program makes of such results.
  for (const std::string& text : launches.undecided) {
    report.detail += "; undecided: " + text;
  }
  if (!launches.failure) return;
  report.detail += "; " + *launches.failure;
  if (report.agrees()) report.agreement = Agreement::inconclusive;
}

}  // namespace gridlock::gpu
