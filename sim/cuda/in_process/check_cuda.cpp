// The function behind `gridlock::check_cuda`.
#include "gridlock/cuda.hpp"

#include <fmt/core.h>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/in_process/body_target.hpp"
#include "sim/cuda/in_process/diff_switch.hpp"
#include "sim/device/work_policy.hpp"
#include "sim/report/sources.hpp"

namespace gridlock::sim::cuda {
namespace {

/// A schedule does not say when queued work starts, so each way is tried until one has a finding.
SearchReport replay_body(BodyTarget& target) {
  std::optional<SearchReport> kept;
  std::exception_ptr refusal;
  for (const std::uint64_t index : WorkPolicy::kOneScheduleOfEach) {
    try {
      SearchReport report = replay(target, {.place = {.index = index}});
      if (!report.findings.empty()) return report;
      if (!kept || kept->clean()) kept = std::move(report);
    } catch (const InputError&) {
      refusal = std::current_exception();
    }
  }
  if (!kept) std::rethrow_exception(refusal);
  return *std::move(kept);
}

Report check_body(const std::function<bool()>& body, Options options) {
  if (options.gpus == 0 || options.gpus > kMostGpus)
    throw InputError(fmt::format("`gpus` must be from 1 to {}", kMostGpus));
  if (options.invariant) throw InputError("`check_cuda` takes no invariant: let the body return false instead");
  // Memory and streams from before the check may be on any of the devices that the process has.
  options.gpus = std::max(options.gpus, gpus_of_process());
  const AsOwnThread own;
  BodyTarget target(body, options, call_from_here("check_cuda"));
  try {
    SearchReport report = options.schedule ? replay_body(target) : search(target);
    compare_with_gpu_if_asked(target, report);
    report.target = "`check_cuda`";
    shorten_paths(report);
    return report;
  } catch (const BodyThrew& threw) {
    std::rethrow_exception(threw.exception);
  }
}

}  // namespace
}  // namespace gridlock::sim::cuda

gridlock::Report gridlock::detail::check_cuda_body(const std::function<bool()>& body, const Options& options) {
  return sim::cuda::check_body(body, options);
}
