#include "sim/search/failure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sim/report/findings.hpp"
#include "sim/report/stale.hpp"
#include "sim/schedule/shrink.hpp"
#include "sim/search/sampling.hpp"

namespace gridlock::sim {
namespace {

constexpr std::string_view kNoTimeToRepeat =
    "a schedule failed, but the time ran out when it was run again to explain it";

Trial trial_of(const Attempt& attempt, const Budget& budget, const Failure& failure) {
  const RunResult& result = attempt.result;
  const RunLog& log = result.log;
  Trial trial{.followed = log.followed.value_or(log.schedule),
              .preemptions = log.preemptions,
              .stale_accesses = log.stale_accesses,
              .operations = log.operations,
              .work = result.out_of_time ? budget.work_to_shrink : std::max(log.work, budget.least_work_of_a_run)};
  // A run that left no log cannot be repeated by it.
  if (attempt.exception || result.cost.steps == 0) return trial;
  for (const Symptom& symptom : result.symptoms) {
    if (!symptom.follows_another && is_of_same_epoch(failure, symptom))
      trial.symptoms.insert(symptom.kind == FindingClass::hang ? symptom.key : symptom.fingerprint);
  }
  return trial;
}

RunRequest logged_request(const Attempts& attempts, const Failure& failure, const std::optional<Schedule>& schedule) {
  RunRequest request = request_for(attempts, failure);
  request.options.schedule = schedule;
  request.logs_schedule = true;
  return request;
}

/// Those of the result's findings, and of its warnings if they are denied, that show one of the symptoms.
std::vector<Finding> findings_that_show(const RunResult& result, const std::vector<Symptom>& wanted,
                                        const Options& options) {
  const auto is_wanted = [&](const Finding& finding) {
    return std::ranges::any_of(result.symptoms, [&](const Symptom& symptom) {
      return shows(finding, symptom) && std::ranges::count(wanted, symptom.key, &Symptom::key) != 0;
    });
  };
  std::vector<Finding> findings;
  std::ranges::copy_if(result.findings, std::back_inserter(findings), is_wanted);
  if (options.deny_warnings) std::ranges::copy_if(result.warnings, std::back_inserter(findings), is_wanted);
  return findings;
}

/// The nearest schedule that passes is the failing one without its last turns, or else schedule 0.
void name_deciding_order(const Attempts& attempts, const Failure& failure, const RunResult& failed, Finding& finding) {
  RunRequest request = request_for(attempts, failure);
  request.logs_order = true;
  Schedule shorter = failure.schedule.value_or(Schedule{});
  shorter.lenient = true;
  shorter.loop_start.reset();
  for (std::size_t cut = 1;; cut *= 2) {
    const bool is_last_try = shorter.turns.empty() || shorter.literal;
    shorter.turns.resize(shorter.turns.size() - std::min(cut, shorter.turns.size()));
    request.options.schedule = is_last_try ? std::nullopt : std::optional(shorter);
    if (is_last_try) request.place = {.first_epoch = request.place.first_epoch};
    const Attempt other = attempts.repeat(request);
    if (!other.exception && !other.result.fails() && !other.result.inconclusive_reason) {
      return add_deciding_order(finding, failed.log.strong_accesses, other.result.log.strong_accesses);
    }
    if (is_last_try) return;
  }
}

Explanation without_a_repeat(const Failure& failure, const RunResult& again, const Options& options) {
  Explanation explanation{.symptoms = failure.attempt.result.symptoms};
  for (Finding& finding : findings_that_show(failure.attempt.result, failure.news, options)) {
    finding.roles.push_back({.who = again.out_of_time
                                        ? "this schedule ran out of time when it was run again for a fuller explanation"
                                        : "this schedule did not fail when it was run again, so the host's code is "
                                          "probably not deterministic"});
    explanation.findings.push_back({.finding = std::move(finding), .place = failure.attempt.place});
  }
  if (explanation.findings.empty()) explanation.doubt = why_it_did_not_repeat(again);
  return explanation;
}

}  // namespace

std::string why_it_did_not_repeat(const RunResult& again) {
  return std::string(again.out_of_time ? kNoTimeToRepeat : kDidNotRepeat);
}

void shrink_failure(const Attempts& attempts, Failure& failure, bool keeps_length) {
  const Budget budget = attempts.target.budget();
  const RunResult& failed = failure.attempt.result;
  if (!failed.clues.can_be_shrunk || failed.proof.is_deterministic || failed.cost.steps == 0) return;
  if (failed.cost.work > budget.most_work_of_a_run_to_shrink) return;
  const auto run = [&](const std::optional<Schedule>& schedule) {
    return attempts.run(logged_request(attempts, failure, schedule));
  };
  const auto judge = [&](const Attempt& attempt) { return trial_of(attempt, budget, failure); };
  attempts.workers(1).run([&](unsigned /*worker*/) {
    const Trial original = judge(run(failure.schedule));
    if (original.symptoms.empty()) return;
    Schedule shrunk = shrink(original, [&](const Schedule& candidate) { return judge(run(candidate)); },
                             {.budget = budget.work_to_shrink, .keeps_length = keeps_length});
    Attempt again = run(shrunk);
    if (!std::ranges::includes(judge(again).symptoms, original.symptoms)) return;
    failure.attempt = std::move(again);
    failure.schedule = std::move(shrunk);
  });
}

Explanation explain_failure(const Attempts& attempts, const Failure& failure) {
  const Options& options = attempts.options;
  const RunResult& first = failure.attempt.result;
  RunRequest request = logged_request(attempts, failure, failure.schedule);
  request.options.steps = options.steps;
  request.options.picture = options.picture;
  request.wants_outcome = true;
  request.explains = true;
  request.explains_staleness = first.log.stale_accesses != 0;
  request.logs_order =
      first.clues.is_of_results && !request.explains_staleness && (failure.schedule || request.place.index != 0);
  request.focus = failure.news.front().focus;
  request.first_fingerprint = failure.news.front().fingerprint;
  Attempt again = attempts.repeat(request);
  RunResult& result = again.result;
  std::vector<Finding> findings = findings_that_show(result, failure.news, options);
  if (findings.empty()) {
    if (again.exception && first.findings.empty()) std::rethrow_exception(again.exception);
    return without_a_repeat(failure, result, options);
  }
  if (result.clues.staleness && !request.focus) add_stale_accesses(findings.front(), *result.clues.staleness);
  if (request.logs_order) name_deciding_order(attempts, failure, result, findings.front());
  result.log.strong_accesses.clear();
  Explanation explanation{.symptoms = std::move(result.symptoms),
                          .evidence = std::move(result.clues.evidence),
                          .outcome = std::move(result.outcome),
                          .is_repeated = true};
  for (Finding& finding : findings) {
    finding.schedule = result.log.followed.value_or(result.log.schedule);
    explanation.findings.push_back({.finding = std::move(finding), .place = request.place, .log = result.log});
    // Only the report's first finding is drawn.
    result.log.picture = {};
    result.log.step_lines.clear();
  }
  return explanation;
}

std::optional<std::string> doubt_about_restart(const Attempts& attempts, const Failure& failure) {
  const bool is_restart = failure.attempt.place.index != 0 && failure.attempt.result.clues.is_of_results;
  if (!is_restart || !attempts.target.runs_one_at_a_time()) return std::nullopt;
  if (!attempts.repeat(attempts.request_at({})).result.fails()) return std::nullopt;
  return "the program passed once and then failed under the same schedule, so it cannot be run again to check other "
         "results; it may depend on a file that it left behind, or in `check_cuda` on a variable that it changed";
}

RunRequest request_for(const Attempts& attempts, const Failure& failure) {
  RunRequest request = attempts.request_at(failure.attempt.place);
  request.options.schedule = failure.schedule;
  if (const std::optional<Focus>& focus = failure.news.front().focus) request.place.last_epoch = focus->epoch;
  return request;
}

bool is_of_same_epoch(const Failure& failure, const Symptom& symptom) {
  const std::optional<Focus>& focus = failure.news.front().focus;
  return focus && symptom.focus ? focus->epoch == symptom.focus->epoch : !focus && !symptom.focus;
}

}  // namespace gridlock::sim
