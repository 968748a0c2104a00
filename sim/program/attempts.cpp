#include "sim/program/attempts.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <new>
#include <thread>

#include "sim/check/host_resources.hpp"
#include "sim/report/findings.hpp"

namespace gridlock::sim {

Attempts::Attempts(const Execution& execute, const Options& its_options, unsigned ranks)
    : options(its_options), execute_(execute), deadline_(options), ranks_(ranks) {
  if (!(options.timeout.count() > 0)) throw InputError("the timeout must be above 0");
}

Job Attempts::job_at(SchedulePlace place) const {
  Job job{.options = options, .index = place.index, .expected_steps = place.expected_steps};
  job.options.steps = false;
  job.options.picture = false;
  job.options.timeout = deadline_.left();
  return job;
}

Job Attempts::job_to_repeat(SchedulePlace place) const {
  Job job = job_at(place);
  job.options.timeout = options.timeout;
  job.options.should_stop = [anew = deadline_.for_a_repeat()] { return anew.has_passed(); };
  return job;
}

Attempt Attempts::run(const Job& job) const {
  Attempt attempt{.place = {.index = job.index, .expected_steps = job.expected_steps}};
  JobResult& result = attempt.result;
  try {
    result = Deadline(job.options).has_passed() ? JobResult{.out_of_time = true} : execute_(job);
    if (result.bad_input) throw InputError(*result.bad_input);
  } catch (const std::bad_alloc&) {
    result = {.inconclusive_reason = "the simulator ran out of memory", .is_unsupported = true};
  } catch (...) {
    attempt.exception = std::current_exception();
  }
  if (result.out_of_time) {
    result.inconclusive_reason = why_time_is_up(options);
  } else if (result.launches == 0 && !result.inconclusive_reason && !fails(result)) {
    result.inconclusive_reason = "no kernel ran, so nothing was checked";
    result.is_unsupported = true;
  }
  return attempt;
}

bool Attempts::fails(const JobResult& result) const {
  return !result.findings.empty() || (options.deny_warnings && !result.warnings.empty());
}

bool Attempts::ends_search(const Attempt& attempt) const {
  const JobResult& result = attempt.result;
  return attempt.exception || fails(result) || result.is_unsupported || result.out_of_time;
}

unsigned Attempts::workers() const {
  rusage own{};
  rusage children{};
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  return ranks_ *
         affordable_jobs(options.jobs, std::uint64_t{1024} * std::max({own.ru_maxrss, children.ru_maxrss, 1L}));
}

void OrderedRuns::run(unsigned workers) const {
  std::mutex mutex;
  std::condition_variable has_added;
  std::map<std::uint64_t, Attempt> waiting;  // For those before them.
  std::uint64_t started = 0;
  std::uint64_t added = 0;
  bool is_over = false;
  const auto work = [&] {
    for (std::unique_lock lock(mutex); !is_over;) {
      const std::optional<Run> one = next();
      if (!one && added == started) return;
      if (!one) {
        has_added.wait(lock);
        continue;
      }
      const std::uint64_t number = started++;
      lock.unlock();
      Attempt attempt = (*one)();
      lock.lock();
      waiting.emplace(number, std::move(attempt));
      for (; !is_over && waiting.contains(added); ++added) {
        is_over = !add(std::move(waiting.extract(added).mapped()));
      }
      has_added.notify_all();
    }
  };
  std::vector<std::jthread> threads(workers);
  for (std::jthread& thread : threads) {
    thread = std::jthread(work);
  }
}

void add_remarks(Report& report, const JobResult& result) {
  add_new(report.warnings, result.warnings);
  for (const std::string& assumption : result.assumptions) {
    if (std::ranges::count(report.assumptions, assumption) == 0) report.assumptions.push_back(assumption);
  }
  report.suppressed = std::max(report.suppressed, result.suppressed);
}

}  // namespace gridlock::sim
