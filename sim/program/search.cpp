#include "sim/program/search.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <map>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include "sim/explore/jobs.hpp"
#include "sim/report/findings.hpp"
#include "sim/report/sources.hpp"

namespace gridlock::sim {
namespace {

using Seconds = std::chrono::duration<double>;

/// About 5 s of work, but at least 8 schedules for as long as those take under 40 s.
std::uint64_t planned_schedules(const Options& options, const JobResult& first) {
  constexpr std::uint64_t kUsualWork = 50'000'000;
  constexpr std::uint64_t kMostWork = 400'000'000;
  if (options.schedule || options.strategy == Strategy::round_robin) return 1;
  if (options.schedules) return *options.schedules;
  if (first.is_deterministic && !first.inconclusive_reason) return 1;
  const std::uint64_t work = std::max<std::uint64_t>(first.work, 1);
  return std::clamp<std::uint64_t>(kUsualWork / work, std::clamp<std::uint64_t>(kMostWork / work, 2, 8), 200);
}

/// The most memory that this process or a child has taken, which bounds what one schedule takes.
std::uint64_t peak_bytes() {
  rusage own{};
  rusage children{};
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  return std::uint64_t{1024} * std::max({own.ru_maxrss, children.ru_maxrss, 1L});
}

class ProgramSearch {
 public:
  ProgramSearch(const Execution& execute, const Options& options) : execute_(execute), options_(options) {
    if (!(options.timeout.count() > 0)) throw InputError("the timeout must be above 0");
    report_.seed = options.seed;
  }

  ProgramReport search() {
    return showing_progress([this] {
      // Schedule 0 runs alone: it sets how many more there are, and where PCT preempts.
      Attempt first = attempt(first_job({}));
      first_steps_ = first.result.steps;
      can_prove_ = first.result.is_deterministic && !first.result.trusts_host;
      end_ = planned_schedules(options_, first.result);
      planned_ = end_.load();
      submit(std::move(first));
      std::vector<std::jthread> workers(
          std::min<std::uint64_t>(end_ - 1, affordable_jobs(options_.jobs, peak_bytes())));
      for (std::jthread& worker : workers) {
        worker = std::jthread([this] { work(); });
      }
    });
  }

  ProgramReport replay(SchedulePlace place) {
    next_to_add_ = place.index;
    return showing_progress([&] { submit(attempt(first_job(place))); });
  }

 private:
  struct Attempt {
    SchedulePlace place{};
    JobResult result{};
    std::exception_ptr exception{};
  };

  ProgramReport showing_progress(const std::function<void()>& run_schedules) {
    std::future<void> end = std::async(std::launch::async, [&] {
      run_schedules();
      conclude();
    });
    while (end.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      if (options_.on_progress) options_.on_progress(done_, planned_);
    }
    end.get();
    return std::move(report_);
  }

  [[nodiscard]] Job job_at(SchedulePlace place) const {
    Job job{.options = options_, .index = place.index, .expected_steps = place.expected_steps};
    job.options.steps = false;
    job.options.timeout = options_.timeout - (std::chrono::steady_clock::now() - start_);
    return job;
  }

  [[nodiscard]] Job first_job(SchedulePlace place) const {
    Job job = job_at(place);
    job.options.steps = job.logs_schedule = options_.steps;
    return job;
  }

  [[nodiscard]] bool fails(const JobResult& result) const {
    return !result.findings.empty() || (options_.deny_warnings && !result.warnings.empty());
  }

  [[nodiscard]] bool ends_search(const Attempt& attempt) const {
    return attempt.exception || fails(attempt.result) || attempt.result.is_unsupported;
  }

  [[nodiscard]] Attempt attempt(const Job& job) const {
    Attempt attempt{.place = {.index = job.index, .expected_steps = job.expected_steps}};
    JobResult& result = attempt.result;
    try {
      result = job.options.timeout > Seconds::zero() ? execute_(job) : JobResult{.out_of_time = true};
      if (result.bad_input) throw InputError(*result.bad_input);
    } catch (const std::bad_alloc&) {
      result = {.inconclusive_reason = "the simulator ran out of memory", .is_unsupported = true};
    } catch (...) {
      attempt.exception = std::current_exception();
    }
    if (result.out_of_time) {
      result.inconclusive_reason = fmt::format("the timeout of {} s passed", options_.timeout.count());
    } else if (result.launches == 0 && !result.inconclusive_reason && !fails(result)) {
      result.inconclusive_reason = "no kernel ran, so nothing was checked";
      result.is_unsupported = true;
    }
    return attempt;
  }

  void work() {
    for (std::uint64_t index = next_++; index < end_; index = next_++) {
      submit(attempt(job_at({.index = index, .expected_steps = first_steps_})));
    }
  }

  /// Results count in the order of their indices, up to the first that ends the search, however they arrive.
  void submit(Attempt attempt) {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t index = attempt.place.index;
    if (ends_search(attempt) || attempt.result.out_of_time) end_ = std::min(end_.load(), index + 1);
    waiting_.emplace(index, std::move(attempt));
    for (; !last_ && waiting_.contains(next_to_add_); ++next_to_add_) {
      add(std::move(waiting_.extract(next_to_add_).mapped()));
    }
  }

  void add(Attempt attempt) {
    JobResult& result = attempt.result;
    if (!result.out_of_time || fails(result)) ++done_;
    add_new(report_.warnings, result.warnings);
    for (const std::string& assumption : result.assumptions) {
      if (std::ranges::count(report_.assumptions, assumption) == 0) report_.assumptions.push_back(assumption);
    }
    report_.suppressed = std::max(report_.suppressed, result.suppressed);
    if (!report_.inconclusive_reason || result.is_unsupported) report_.inconclusive_reason = result.inconclusive_reason;
    if (!result.step_lines.empty()) report_.steps = std::move(result.step_lines);
    if (ends_search(attempt)) last_ = std::move(attempt);
  }

  /// Runs the failing schedule again, now with its log and its focus.
  void explain(Attempt& failure) {
    report_.place = failure.place;
    Job job = job_at(failure.place);
    job.options = options_;
    job.logs_schedule = true;
    job.focus = failure.result.focus;
    Attempt again = attempt(job);
    const bool is_repeated = !again.exception && fails(again.result);
    if (is_repeated || failure.place.index != 0) report_.steps.clear();
    report_.findings = std::move((is_repeated ? again : failure).result.findings);
    if (options_.deny_warnings) {
      if (is_repeated) add_new(report_.findings, again.result.warnings);
      add_new(report_.findings, std::exchange(report_.warnings, {}));
    }
    if (!is_repeated) {
      report_.findings.front().roles.push_back(
          {.who = again.result.out_of_time
                      ? "this schedule ran out of time when it was run again for a fuller explanation"
                      : "this schedule did not fail when it was run again, so the host's code is not deterministic"});
      return;
    }
    report_.schedule = again.result.schedule;
    report_.full_schedule = std::move(again.result.schedule);
    report_.preemptions = again.result.preemptions;
    report_.steps = std::move(again.result.step_lines);
  }

  void conclude() {
    if (last_ && last_->exception) std::rethrow_exception(last_->exception);
    report_.schedules = done_;
    if (last_ && fails(last_->result)) {
      explain(*last_);
      report_.verdict = Verdict::findings;
      report_.inconclusive_reason.reset();
    } else if (report_.inconclusive_reason) {
      report_.verdict = Verdict::inconclusive;
    }
    report_.proved = report_.clean() && can_prove_ && report_.suppressed == 0 && report_.warnings.empty();
    quote_sources(report_, read_source_file);
  }

  const Execution& execute_;
  const Options& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::uint64_t first_steps_ = 0;
  bool can_prove_ = false;

  std::atomic<std::uint64_t> planned_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<std::uint64_t> next_ = 1;
  std::atomic<std::uint64_t> end_ = 1;  ///< No schedule starts from this index on.

  std::mutex mutex_;
  std::map<std::uint64_t, Attempt> waiting_;  ///< For those with lower indices.
  std::uint64_t next_to_add_ = 0;
  std::optional<Attempt> last_;
  ProgramReport report_;
};

}  // namespace

ProgramReport search_program(const Execution& execute, const Options& options) {
  // A schedule that is spelled out may name any block that fits, and schedule 0 would not have started it yet.
  if (options.schedule) return replay_program(execute, options, {.index = 1});
  return ProgramSearch(execute, options).search();
}

ProgramReport replay_program(const Execution& execute, const Options& options, SchedulePlace place) {
  return ProgramSearch(execute, options).replay(place);
}

}  // namespace gridlock::sim
