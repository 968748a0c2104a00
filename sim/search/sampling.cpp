#include "sim/search/sampling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "sim/search/ordered_runs.hpp"

namespace gridlock::sim {
namespace {

/// Schedules are counted from 0, as in Round.
class Sampler {
 public:
  Sampler(const Attempts& attempts, std::optional<SchedulePlace> only)
      : attempts_(attempts), options_(attempts.options), budget_(attempts.target.budget()), only_(only) {}

  Sample run() {
    const auto show_progress = [this] {
      if (options_.on_progress) options_.on_progress(done_, planned_);
    };
    const OrderedRuns runs{.next = [this](unsigned worker) { return next(worker); },
                           .add = [this](Attempt attempt) { return add(std::move(attempt)); }};
    batch_lengths_.assign(only_ || options_.schedules == 1 ? 1 : attempts_.target.workers(), 1);
    sample_.report.keys = attempts_.target.known_keys;
    runs.run(attempts_.workers(static_cast<unsigned>(batch_lengths_.size()), show_progress));
    if (!exception_ && !sample_.gave_up && sample_.failures.empty() && sample_.report.explained.empty()) try_variants();
    if (exception_ && sample_.failures.empty()) std::rethrow_exception(exception_);
    // A failure is worth more than the timeout of an earlier schedule.
    if (is_out_of_time_ && sample_.failures.empty() && !failures_.empty()) {
      sample_.add_failures(failures_.begin()->second, std::nullopt);
      ++done_;
    }
    SearchReport& report = sample_.report;
    report.schedules = std::max<std::uint64_t>(report.schedules, done_);
    report.proved = one_run_settles_it_ && sample_.fingerprints.empty() && report.explained.empty() &&
                    !report.inconclusive_reason && report.suppressed == 0 && report.warnings.empty();
    return std::move(sample_);
  }

 private:
  std::optional<OrderedRuns::Batch> next(unsigned worker) {
    if (started_ == 0) return first_schedule();
    if (sample_.is_searched_in_place || !plan_ || started_ >= plan_->round().end || started_ > first_to_end_ ||
        worker >= workers_)
      return std::nullopt;
    // Results wait in memory for those before them.
    constexpr std::uint64_t kMostAhead = 50'000;
    if (started_ > added_ + kMostAhead) return std::nullopt;
    // Batches get shorter towards the end of a round, so that all workers finish together.
    const std::uint64_t share = (plan_->round().end - started_) / 2 / workers_;
    std::vector<std::uint64_t> indices(std::clamp<std::uint64_t>(share, 1, batch_lengths_[worker]));
    const std::uint64_t first = started_;
    for (std::uint64_t& index : indices) {
      index = plan_->round().index_of(started_++);
    }
    return [this, worker, first, indices = std::move(indices)] { return run_batch(worker, first, indices); };
  }

  /// It runs alone: its length sets how many more there are, and where PCT preempts.
  OrderedRuns::Batch first_schedule() {
    ++started_;
    return [this] {
      RunRequest request = attempts_.request_at(only_.value_or(SchedulePlace{}));
      request.options.steps = options_.steps;
      request.options.picture = options_.picture;
      request.logs_schedule = options_.steps;
      request.wants_outcome = true;
      if (!only_ && !options_.exhaustive) {
        request.in_place = {options_.schedules, options_.jobs, options_.shrink, options_.tries_fixes};
      }
      return attempts_.target.run_batch(request, {&request.place.index, 1});
    };
  }

  std::vector<Attempt> run_batch(unsigned worker, std::uint64_t first, std::span<const std::uint64_t> indices) {
    RunRequest request = attempts_.request_at({.expected_steps = sample_.first_steps});
    request.worker = worker;
    request.is_unwanted = [this, first] { return first_to_end_ < first; };
    const Deadline quick(budget_.time_of_a_batch);
    std::vector<Attempt> attempts = attempts_.target.run_batch(std::move(request), indices);
    if (!quick.has_passed() && indices.size() == batch_lengths_[worker]) batch_lengths_[worker] *= 2;
    if (attempts.back().ends_search(options_)) note_end(first + attempts.size() - 1, attempts.back());
    return attempts;
  }

  void note_end(std::uint64_t count, const Attempt& attempt) {
    const std::scoped_lock lock(ends_mutex_);
    first_to_end_ = std::min(first_to_end_.load(), count);
    if (!attempt.exception && attempt.result.fails()) failures_.emplace(count, attempt);
  }

  /// False if no schedule need follow.
  bool add(Attempt attempt) {
    plan_after(attempt.result);
    if (!attempt.result.out_of_time || attempt.result.fails()) ++done_;
    return judge(attempt, options_.schedule) && !has_spent_too_much(attempt.result);
  }

  bool judge(const Attempt& attempt, const std::optional<Schedule>& schedule) {
    const RunResult& result = attempt.result;
    SearchReport& report = sample_.report;
    add_remarks(report, result);
    if (!report.inconclusive_reason || result.is_unsupported) report.inconclusive_reason = result.inconclusive_reason;
    sample_.add_failures(attempt, schedule);
    if (options_.fail_fast && !report.explained.empty()) return false;
    if (!attempt.ends_search(options_)) return true;
    exception_ = attempt.exception;
    is_out_of_time_ = result.out_of_time;
    sample_.gave_up = !result.fails();
    return false;
  }

  /// The plan goes by the first schedule, and one that goes on past a fault may cost far more.
  bool has_spent_too_much(const RunResult& result) {
    if (result.fails() && !options_.schedules) work_of_failures_ += result.cost.work;
    return work_of_failures_ > budget_.usual_work / budget_.share_divisor;
  }

  /// Runs the whole program again for each launch's other results, as far as the plan has runs. The launches take
  /// turns.
  void try_variants() {
    if (!sample_.is_searched_in_place) return;
    std::multimap<std::size_t, Variant> by_turn;
    std::map<std::optional<std::uint64_t>, std::size_t> turns;
    for (Variant& variant : std::exchange(sample_.report.variants, {})) {
      by_turn.emplace(turns[variant.place.first_epoch]++, std::move(variant));
    }
    if (by_turn.empty()) return;
    auto to_start = by_turn.begin();
    auto to_add = by_turn.begin();
    std::uint64_t runs_left = plan_ ? plan_->most_schedules() - 1 : 0;
    const auto next = [&](unsigned /*worker*/) -> std::optional<OrderedRuns::Batch> {
      if (to_start == by_turn.end() || runs_left == 0) return std::nullopt;
      --runs_left;
      return [this, &variant = to_start++->second] {
        RunRequest request = attempts_.request_at(variant.place);
        request.options.schedule = variant.schedule;
        return std::vector{attempts_.run(request)};
      };
    };
    // The program's own check can fail only once.
    const auto add = [&](const Attempt& attempt) {
      return judge(attempt, to_add++->second.schedule) && !attempt.result.fails();
    };
    OrderedRuns{.next = next, .add = add}.run(attempts_.workers(attempts_.target.workers()));
    if (to_add != by_turn.end() && sample_.failures.empty()) {
      sample_.report.unchecked.push_back(
          fmt::format("other schedules gave {} other results, and the program was run again for only {} of them",
                      by_turn.size(), std::distance(by_turn.begin(), to_add)));
    }
  }

  void plan_after(RunResult& result) {
    const std::uint64_t count = added_++;
    if (count == 0) take_first(result);
    if (!plan_) return;
    if (count != 0) plan_->add(count, result.order);
    if (added_ == plan_->round().end) plan_->begin_next_round();
    planned_ = plan_->round().end;
  }

  void take_first(RunResult& first) {
    sample_.first_steps = first.cost.steps;
    sample_.has_first_failed = first.fails();
    if (auto outcome = std::exchange(first.outcome, std::nullopt)) sample_.report.outcome = std::move(*outcome);
    if (options_.steps || options_.picture) describe_run(first.log, sample_.report);
    if (first.in_place) {
      sample_.is_searched_in_place = first.in_place->is_enough;
      sample_.report.schedules = first.in_place->schedules;
      sample_.report.explained = std::move(first.in_place->explained);
      sample_.report.keys.merge(first.in_place->keys);
    }
    if (only_) return;
    one_run_settles_it_ = first.proof.is_deterministic && !first.proof.gap;
    plan_.emplace(options_, budget_, first);
    if (batch_lengths_.size() > 1) workers_ = attempts_.target.workers();
  }

  const Attempts& attempts_;
  const Options& options_;
  const Budget budget_;
  const std::optional<SchedulePlace> only_;

  std::optional<SchedulePlan> plan_;
  unsigned workers_ = 1;
  std::vector<std::uint64_t> batch_lengths_;  ///< Each worker has its own.
  std::uint64_t started_ = 0;
  std::uint64_t added_ = 0;
  std::atomic<std::uint64_t> planned_ = 0;
  std::atomic<std::uint64_t> done_ = 0;

  /// The lowest that is known to end the search, although those before it may still be running.
  std::atomic<std::uint64_t> first_to_end_ = std::numeric_limits<std::uint64_t>::max();

  std::mutex ends_mutex_;
  std::map<std::uint64_t, Attempt> failures_;

  std::uint64_t work_of_failures_ = 0;
  bool is_out_of_time_ = false;
  bool one_run_settles_it_ = false;
  std::exception_ptr exception_;
  Sample sample_;
};

}  // namespace

Sample sample_schedules(const Attempts& attempts, std::optional<SchedulePlace> only) {
  return Sampler(attempts, only).run();
}

void Sample::add_failures(const Attempt& attempt, const std::optional<Schedule>& schedule) {
  std::map<std::optional<std::uint64_t>, std::size_t> failure_of_epoch;
  for (const Symptom& symptom : attempt.result.symptoms) {
    if (symptom.follows_another) continue;
    const auto [entry, is_new] = fingerprints.try_emplace(symptom.key);
    entry->second.insert(symptom.fingerprint);
    if (!is_new || report.keys.contains(symptom.key)) continue;
    const std::optional epoch = symptom.focus ? std::optional(symptom.focus->epoch) : std::nullopt;
    const auto [failure, is_first] = failure_of_epoch.try_emplace(epoch, failures.size());
    if (is_first) failures.push_back({.attempt = attempt, .schedule = schedule});
    failures[failure->second].news.push_back(symptom);
  }
}

void list_findings(SearchReport& report, const Options& options) {
  std::ranges::transform(report.explained, std::back_inserter(report.findings), &Explained::finding);
  drop_warnings_that_findings_account_for(report);
  if (options.deny_warnings) {
    for (Finding& warning : std::exchange(report.warnings, {})) {
      report.explained.push_back({.finding = warning});
      report.findings.push_back(std::move(warning));
    }
  }
  if (report.explained.empty()) return;
  describe_run(report.explained.front().log, report);
  report.is_shortest = report.explained.front().is_shortest;
}

void describe_run(RunLog log, Report& report) {
  report.schedule = log.followed.value_or(log.schedule);
  report.full_schedule = std::move(log.schedule);
  report.preemptions = log.preemptions;
  report.stale_accesses = log.stale_accesses;
  report.steps = std::move(log.step_lines);
  report.picture = std::move(log.picture);
}

}  // namespace gridlock::sim
