// `check`: search, then shrink and explain the schedule that failed.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gridlock/detail/kernel_call.hpp"
#include "sim/explore/replay.hpp"
#include "sim/explore/search.hpp"
#include "sim/explore/shrink.hpp"
#include "sim/explore/simulator_threads.hpp"
#include "sim/report/assumptions.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/sources.hpp"
#include "sim/report/steps.hpp"

namespace gridlock {
namespace sim {
namespace {

std::vector<std::string> assumptions_about(const Subject& subject) {
  std::vector<std::string> assumptions = assumptions_of(subject.options);
  assumptions.push_back(fmt::format("the {} holds at most {} of these blocks at once, with {} registers a thread",
                                    subject.device.name, subject.capacity(0), subject.launch.registers));
  return assumptions;
}

/// An overflow can wreck the simulator, and a runaway thread costs the whole timeout, so neither is run again.
bool is_safe_to_repeat(const Run& run) {
  const auto overflows = [](const Fault& fault) { return fault.violation == model::Violation::stack_overflow; };
  return run.ending != Ending::out_of_time && std::ranges::none_of(run.checker.faults(), overflows);
}

/// `failure` was run with its choices logged.
Schedule shrink_on(Simulator& simulator, const Run& failure, const StopCondition& should_stop,
                   const ShrinkSettings& settings) {
  const bool with_warnings = simulator.subject().options.deny_warnings;
  const auto try_schedule = [&](const Schedule& candidate) {
    Replay replay(candidate);
    const Run run = simulator.run(replay, Logging::choices, should_stop);
    return trial_of(run, replay.followed(), with_warnings);
  };
  return shrink(trial_of(failure, failure.history.schedule, with_warnings), try_schedule, settings);
}

/// Runs one schedule again, now with its history, and fills in the part of `report` that describes one run.
void describe_run(Simulator& simulator, const SearchResult& result, const StopCondition& should_stop, Report& report) {
  const Subject& subject = simulator.subject();
  const Options& options = subject.options;
  const auto scheduler = scheduler_for(subject, result.failing_schedule.value_or(0), result.first_steps);
  std::optional<Run> run = simulator.run(*scheduler, Logging::events, should_stop);
  report.schedule = run->history.schedule;
  if (const auto* replay = dynamic_cast<const Replay*>(scheduler.get())) report.schedule = replay->followed();
  const bool is_spelled_out = options.schedule && !options.schedule->lenient;
  if (result.failing_schedule && options.shrink && !is_spelled_out && is_safe_to_repeat(*run)) {
    run->history.events.clear();
    report.schedule = shrink_on(simulator, *run, should_stop, {});
    Replay replay(report.schedule);
    run.reset();
    run = simulator.run(replay, Logging::events, [] { return false; });
  }
  const Context context{simulator.legend(), *run};
  if (run->ending == Ending::does_not_fit) {
    report.findings = {cooperative_launch_too_large(subject.launch.grid.count(), subject.device.name,
                                                    subject.capacity(run->static_shared_bytes))};
  } else if (result.failing_schedule) {
    report.findings = findings_of(context);
  }
  if (options.steps) report.steps = steps_of(context);
  report.full_schedule = std::move(run->history.schedule);
  report.preemptions = run->history.preemptions;
  report.stale_accesses = run->history.stale_accesses;
  report.outcome = outcome_of(subject, run->state);
}

}  // namespace
}  // namespace sim

Report detail::check_call(const KernelCall& call, const Launch& launch, const Options& options) {
  const sim::Subject subject(call, launch, options);
  sim::SearchResult result = sim::search(subject);
  Report report{.schedules = result.schedules,
                .seed = options.seed,
                .warnings = std::move(result.warnings),
                .assumptions = sim::assumptions_about(subject),
                .inconclusive_reason = result.inconclusive_reason,
                .launch = launch,
                .outcome = std::move(result.first_outcome),
                .suppressed = result.suppressed,
                .machine = sim::machine_options_of(options)};
  if (result.failing_schedule || options.steps) {
    const sim::Deadline deadline(options.timeout);
    sim::run_on_simulator_threads(subject, 1, deadline, [&](sim::Simulator& simulator, unsigned /*job*/) {
      sim::describe_run(simulator, result, [&] { return deadline.has_passed(); }, report);
    });
  }
  if (options.deny_warnings) sim::add_new(report.findings, std::exchange(report.warnings, {}));
  if (!report.findings.empty()) {
    report.verdict = Verdict::findings;
    report.inconclusive_reason.reset();
  } else if (result.failing_schedule && !report.inconclusive_reason) {
    report.inconclusive_reason =
        "a schedule failed, but not when it was run again: does the kernel or the invariant change anything on the "
        "host?";
  }
  if (report.inconclusive_reason) report.verdict = Verdict::inconclusive;
  sim::quote_sources(report, sim::read_source_file);
  return report;
}

const std::vector<std::byte>& Outcome::bytes_of(const detail::BufferHandle& buffer) const {
  const auto found = std::ranges::find(buffers_, buffer);
  if (found == buffers_.end())
    throw InputError(fmt::format("buffer `{}` was not an argument of this run", buffer->name));
  return contents_[static_cast<std::size_t>(found - buffers_.begin())];
}

}  // namespace gridlock
