#include "sim/cuda/in_process/body_target.hpp"

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/in_process/body.hpp"
#include "sim/program/failed_checks.hpp"
#include "sim/program/program_legend.hpp"
#include "sim/report/findings.hpp"

namespace gridlock::sim::cuda {

BodyTarget::BodyTarget(const std::function<bool()>& body, const Options& options, HostCall call)
    : ProgramTarget({.execute = std::bind_front(&BodyTarget::run_body, this), .may_use_files = true}, options),
      body_(body),
      call_(std::move(call)) {}

RunResult BodyTarget::run_body(const RunRequest& request) {
  HostServices services = services_of_process();
  services.can_take_snapshots = false;
  services.keeps_code_between_runs = true;
  if (request.place.index != 0 || request.logs_schedule || request.captures_launches || !request.edits.empty())
    services.output = nullptr;
  if (!request.edits.empty()) services.code = services.code->copy();
  std::unique_lock lock = lock_runtime();
  runs_.begin(request, std::move(services));
  BodyEnding ending;
  if (!is_run_over()) {
    lock.unlock();
    ending = call_body(body_, request.options.timeout);
    lock.lock();
  }
  const bool was_stopped = is_run_over();
  RunResult result = runs_.finish(/*runs_queued_work=*/!ending.is_overdue);
  if (ending.is_overdue && !was_stopped) {
    result.out_of_time = true;
    result.pending = ", while the host's own code was running";
  }
  // What the body does after a finding, or with a device that has stopped, is only a consequence.
  if (was_stopped || result.fails() || result.bad_input) return result;
  if (ending.exception) throw BodyThrew{ending.exception};
  if (ending.has_returned_false && !result.inconclusive_reason) add_false_result(request, result);
  return result;
}

void BodyTarget::add_false_result(const RunRequest& request, RunResult& result) const {
  Role role{.who = "the host"};
  add_note(role.notes, call_, "runs the body");
  add_failed_check(with_locations({.kind = FindingClass::assertion,
                                   .code = "failed-assertion",
                                   .message = "the body of `check_cuda` returned false",
                                   .roles = {std::move(role)}}),
                   {}, request, result);
}

}  // namespace gridlock::sim::cuda
