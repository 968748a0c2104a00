#include "sim/cuda/in_process/diff_switch.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "sim/os/environment.hpp"
#include "sim/os/server_process.hpp"
#include "sim/program/capture/launch_comparison.hpp"
#include "sim/report/findings.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr const char* kDiffVariable = "GRIDLOCK_DIFF";

/// It has only its folders so far.
std::optional<ComparisonRequest> request_of_switch() {
  const std::optional<std::string_view> value = environment_value(kDiffVariable);
  if (!value) return std::nullopt;
  if (*value == "gpu") return ComparisonRequest{};
  const std::size_t colon = std::min(value->find(':'), value->size() - 1);
  const std::string_view mode = value->substr(0, colon);
  const std::string_view folder = value->substr(colon + 1);
  if (!folder.empty() && mode == "record") return ComparisonRequest{.record_to = std::filesystem::absolute(folder)};
  if (!folder.empty() && mode == "recordings") return ComparisonRequest{.read_from = std::filesystem::absolute(folder)};
  throw InputError(
      fmt::format("{} is `{}`, but it must be `gpu`, `record:FOLDER` or `recordings:FOLDER`", kDiffVariable, *value));
}

/// This library is in `lib` or `lib/gridlock/cudaNN`, and the program in the `bin` beside that `lib`.
std::string program_of_this_installation() {
  constexpr int kMostFoldersUp = 3;
  Dl_info library{};
  dladdr(kDiffVariable, &library);
  std::error_code error;
  std::filesystem::path folder = std::filesystem::absolute(library.dli_fname, error).parent_path();
  for (int up = 0; up < kMostFoldersUp; ++up) {
    folder /= "..";
    if (std::filesystem::exists(folder / "bin/gridlock", error)) return folder / "bin/gridlock";
  }
  throw InputError(fmt::format("{} needs the program bin/gridlock of the installation that {} belongs to",
                               kDiffVariable, library.dli_fname));
}

/// Keeps one server for all of this process's checks.
class ComparisonClient {
 public:
  LaunchComparison compare(const ComparisonRequest& request, const Options& options) {
    // While a failure is shrunk, a kernel that hangs or faults a GPU would be launched again and again.
    constexpr unsigned kMostGpuFailures = 3;
    // The server watches the timeout itself, but not while the driver starts or compiles.
    constexpr std::chrono::seconds kTimeForTheDriver{60};
    if (gpu_failures_ == kMostGpuFailures)
      return {.failure = fmt::format("the GPU has failed {} times, so it is not used again", gpu_failures_)};
    if (!server_) server_.emplace(program_of_this_installation(), kServeComparisons);
    const std::optional<std::string> answer =
        server_->ask(encode_request(request), Deadline(options.timeout + kTimeForTheDriver, options.should_stop));
    LaunchComparison comparison =
        answer ? decode_comparison(*answer)
               : LaunchComparison{.failure = "the process that compares launches with a GPU gave no answer"};
    if (!answer || comparison.has_gpu_failed) {
      server_.reset();
      gpu_failures_ += request.read_from.empty() && !is_interrupted(options) ? 1 : 0;
    }
    if (comparison.bad_input) throw InputError(*comparison.bad_input);
    // Shrinking may lead from a disagreement to an example that cannot be compared, and only that one is printed.
    if (comparison.failure && !last_disagreement_.empty())
      *comparison.failure += ". An earlier check disagreed with the GPU: " + last_disagreement_;
    if (comparison.disagreement) last_disagreement_ = comparison.disagreement->message;
    return comparison;
  }

 private:
  std::optional<ServerProcess> server_;
  unsigned gpu_failures_ = 0;
  std::string last_disagreement_;
};

std::optional<std::string> why_comparison_is_open(const LaunchComparison& comparison) {
  if (comparison.failure) return comparison.failure;
  if (!comparison.undecided.empty()) return comparison.undecided.front();
  if (comparison.agreed != 0 || comparison.disagreement) return std::nullopt;
  return comparison.left_out.empty() ? "the body launches no kernel that could be compared with a GPU"
                                     : comparison.left_out.front();
}

void add_comparison(const LaunchComparison& comparison, const Options& options, Report& report) {
  if (comparison.agreed != 0)
    report.assumptions.push_back(fmt::format("on the {}, {}", comparison.gpu, describe_agreement(comparison)));
  report.unchecked.insert(report.unchecked.end(), comparison.left_out.begin(), comparison.left_out.end());
  report.inconclusive_reason = why_comparison_is_open(comparison);
  if (RunResult found; comparison.disagreement) {
    if (!found.add_finding(*comparison.disagreement, options))
      report.inconclusive_reason = "the baseline sets aside a disagreement with the GPU, which ended the comparison";
    report.findings = std::move(found.findings);
  }
  settle_verdict(report);
  report.proved = report.proved && report.clean();
}

}  // namespace

void compare_with_gpu_if_asked(Target& target, Report& report) {
  static ComparisonClient client;
  std::optional<ComparisonRequest> request = request_of_switch();
  if (!request || !report.clean()) return;
  RunRequest capture{.options = target.options(), .captures_launches = true};
  capture.options.schedule.reset();
  RunResult run = target.run(capture);
  const std::optional<std::string> doubt = doubt_about_capture(run);
  request->launches = std::move(run.captured_launches);
  request->seed = capture.options.seed;
  request->seconds = capture.options.timeout.count();
  add_comparison(doubt ? LaunchComparison{.failure = doubt} : client.compare(*request, capture.options),
                 capture.options, report);
  quote_sources(report, target.read_source);
}

}  // namespace gridlock::sim::cuda
