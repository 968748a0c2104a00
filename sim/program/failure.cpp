#include "sim/program/failure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sim/explore/shrink.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/stale.hpp"

namespace gridlock::sim {
namespace {

// In the units of `JobResult::work`. A run costs at least so much, since the host's own work is not counted.
constexpr std::uint64_t kWorkToShrink = 20'000'000;
constexpr std::uint64_t kLeastWorkOfARun = 100'000;

/// By lines, since each process numbers its sites in the order in which it meets them.
std::string symptom_of(const Finding& finding) {
  if (finding.kind == FindingClass::hang) return "hang";
  // Which side of a race comes first is no part of it, and nor is its code, which only the explanation settles.
  const bool is_race = finding.kind == FindingClass::race;
  std::set<std::string> lines;
  for (const Location& location : finding.locations) {
    if (is_race || lines.empty()) lines.insert(fmt::format("{}:{}", location.file, location.line));
  }
  std::string symptom = is_race ? "race" : finding.code;
  for (const std::string& line : lines) {
    symptom += ' ' + line;
  }
  return symptom;
}

Trial trial_of_attempt(const Attempt& attempt, bool with_warnings) {
  const JobResult& result = attempt.result;
  Trial trial{.followed = result.followed.value_or(result.schedule),
              .preemptions = result.preemptions,
              .stale_accesses = result.stale_accesses,
              .operations = result.operations,
              .work = result.out_of_time ? kWorkToShrink : std::max(result.work, kLeastWorkOfARun)};
  // A run that left no log cannot be repeated by it.
  if (attempt.exception || result.steps == 0) return trial;
  const auto into_symptoms = std::inserter(trial.symptoms, trial.symptoms.end());
  std::ranges::transform(result.findings, into_symptoms, symptom_of);
  if (with_warnings) std::ranges::transform(result.warnings, into_symptoms, symptom_of);
  return trial;
}

Job logging(Job job, const std::optional<Schedule>& schedule) {
  job.options.schedule = schedule;
  job.logs_schedule = true;
  return job;
}

}  // namespace

void shrink_failure(const Attempts& attempts, Failure& failure, bool keeps_length) {
  constexpr std::uint64_t kFewestCandidates = 4;
  const JobResult& failed = failure.attempt.result;
  if (failed.is_deterministic || failed.steps == 0 || failed.work > kWorkToShrink / kFewestCandidates) return;
  const auto run = [&](const std::optional<Schedule>& schedule) {
    return attempts.run(logging(attempts.job_at(failure.attempt.place), schedule));
  };
  const auto judge = [&](const Attempt& attempt) { return trial_of_attempt(attempt, attempts.options.deny_warnings); };
  const Trial original = judge(run(failure.schedule));
  if (original.symptoms.empty()) return;
  Schedule shrunk = shrink(original, [&](const Schedule& candidate) { return judge(run(candidate)); },
                           {.budget = kWorkToShrink, .keeps_length = keeps_length});
  Attempt again = run(shrunk);
  if (!std::ranges::includes(judge(again).symptoms, original.symptoms)) return;
  failure = {.attempt = std::move(again), .schedule = std::move(shrunk)};
}

void explain_failure(const Attempts& attempts, Failure failure, ProgramReport& report) {
  const Options& options = attempts.options;
  report.place = failure.attempt.place;
  Job job = logging(attempts.job_to_repeat(report.place), failure.schedule);
  job.options.steps = options.steps;
  job.options.picture = options.picture;
  job.focus = failure.attempt.result.focus;
  job.explains_staleness = failure.attempt.result.stale_accesses != 0;
  Attempt again = attempts.run(job);
  const bool is_repeated = !again.exception && attempts.fails(again.result);
  if (is_repeated || report.place.index != 0) {
    report.steps.clear();
    report.picture = {};
  }
  report.findings = std::move((is_repeated ? again : failure.attempt).result.findings);
  if (options.deny_warnings) {
    if (is_repeated) add_new(report.findings, again.result.warnings);
    add_new(report.findings, std::exchange(report.warnings, {}));
  }
  if (!is_repeated) {
    report.findings.front().roles.push_back(
        {.who = again.result.out_of_time
                    ? "this schedule ran out of time when it was run again for a fuller explanation"
                    : "this schedule did not fail when it was run again, so the host's code is not deterministic"});
    return;
  }
  if (again.result.staleness) add_stale_accesses(report.findings.front(), *again.result.staleness);
  report.schedule = again.result.followed.value_or(again.result.schedule);
  report.full_schedule = std::move(again.result.schedule);
  report.preemptions = again.result.preemptions;
  report.stale_accesses = again.result.stale_accesses;
  report.steps = std::move(again.result.step_lines);
  report.picture = std::move(again.result.picture);
}

}  // namespace gridlock::sim
