#include "sim/explore/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <latch>
#include <limits>
#include <map>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include "sim/explore/jobs.hpp"
#include "sim/explore/replay.hpp"
#include "sim/explore/simulator_threads.hpp"
#include "sim/report/findings.hpp"

namespace gridlock::sim {
namespace {

constexpr std::uint64_t kNone = std::numeric_limits<std::uint64_t>::max();

std::uint64_t planned_schedules(const Options& options, const State& first) {
  constexpr std::uint64_t kDefaultWork = 4'000'000;
  constexpr std::uint64_t kAccessesAsOneStep = 4;
  constexpr std::uint64_t kSchedulesBeforeSearch = 8;
  if (options.schedule || options.strategy == Strategy::round_robin) return 1;
  if (options.exhaustive) return options.schedules.value_or(kSchedulesBeforeSearch);
  const std::uint64_t work = 1 + first.steps + (first.plain_accesses / kAccessesAsOneStep);
  return options.schedules.value_or(std::clamp<std::uint64_t>(kDefaultWork / work, 3, 200));
}

/// Each job holds a whole launch.
std::uint64_t bytes_of_a_job(const Subject& subject) {
  constexpr std::uint64_t kBytesPerThread = 10'000;
  constexpr std::uint64_t kBytesPerBufferByte = 12;
  std::uint64_t bytes = kBytesPerThread * subject.most_resident_threads();
  for (const detail::BufferHandle& buffer : subject.call.buffers) {
    bytes += kBytesPerBufferByte * buffer->bytes.size();
  }
  return bytes;
}

bool hangs_for_want_of_room(const Subject& subject, const Run& run) {
  return run.hangs() && std::ranges::any_of(run.state.grids, [&](const Grid& grid) {
           return grid.started < grid.blocks() && holds_too_few(grid.launch, subject.options, grid.capacity);
         });
}

class SeededSearch {
 public:
  SeededSearch(const Subject& subject, const Deadline& deadline) : subject_(subject), deadline_(deadline) {}

  SearchResult run() {
    const auto show_progress = [&] {
      if (subject_.options.on_progress) subject_.options.on_progress(done_, planned_);
    };
    const auto job = [this](Simulator& simulator, unsigned number) { work(simulator, number); };
    run_on_simulator_threads(subject_, affordable_jobs(subject_.options.jobs, bytes_of_a_job(subject_)), deadline_, job,
                             show_progress);
    return conclude();
  }

 private:
  struct Remarks {
    std::vector<Finding> warnings{};
    std::optional<std::string> inconclusive_reason{};
    std::exception_ptr exception{};
  };

  // Schedule 0 runs alone: its length sets how many more there are, and where PCT preempts.
  void work(Simulator& simulator, unsigned job) {
    std::vector<Finding> known_warnings;
    if (job == 0) {
      try_schedule(simulator, 0, known_warnings);
      first_is_over_.count_down();
    }
    first_is_over_.wait();
    for (std::uint64_t index = next_++; index < planned_ && index < failing_ && !gave_up_; index = next_++) {
      try_schedule(simulator, index, known_warnings);
    }
  }

  void try_schedule(Simulator& simulator, std::uint64_t index, std::vector<Finding>& known_warnings) {
    Remarks remarks;
    bool fails = false;
    try {
      const StopCondition should_stop = [&] { return failing_ < index || deadline_.has_passed(); };
      const Run run =
          simulator.run(*scheduler_for(subject_, index, result_.first_steps), Logging::nothing, should_stop);
      if (index == 0) plan_from(run);
      fails = sim::fails(run, subject_.options);
      const Context context{simulator.legend(), run};
      remarks.inconclusive_reason = inconclusive_reason(context, subject_.options);
      if (hangs_for_want_of_room(subject_, run)) {
        fails = false;
        gave_up_ = true;
        remarks.inconclusive_reason = too_few_resident_reason(run);
      }
      if (run.ending == Ending::out_of_time && failing_ > index) gave_up_ = true;
      if (run.ending != Ending::out_of_time) ++done_;
      if (run.has_remarks()) remarks.warnings = add_new(known_warnings, warnings_of(context));
    } catch (const std::bad_alloc&) {
      remarks.inconclusive_reason = "the simulator ran out of memory";
      gave_up_ = true;
    } catch (...) {
      remarks.exception = std::current_exception();
      fails = true;
    }
    if (!fails && remarks.warnings.empty() && !remarks.inconclusive_reason) return;
    const std::scoped_lock lock(mutex_);
    remarks_[index] = std::move(remarks);
    if (fails) failing_ = std::min(failing_.load(), index);
  }

  void plan_from(const Run& first) {
    result_.first_steps = first.state.steps;
    result_.suppressed = first.checker.suppressed();
    result_.first_outcome = outcome_of(subject_, first.state);
    planned_ = planned_schedules(subject_.options, first.state);
  }

  SearchResult conclude() {
    for (auto& [index, remarks] : remarks_) {
      if (index > failing_) break;
      if (remarks.exception) std::rethrow_exception(remarks.exception);
      add_new(result_.warnings, remarks.warnings);
      if (!result_.inconclusive_reason) result_.inconclusive_reason = remarks.inconclusive_reason;
    }
    if (failing_ != kNone) result_.failing_schedule = failing_;
    result_.schedules = failing_ != kNone ? failing_ + 1 : done_.load();
    return std::move(result_);
  }

  const Subject& subject_;
  const Deadline& deadline_;
  SearchResult result_;
  std::latch first_is_over_{1};
  std::atomic<std::uint64_t> planned_ = 0;
  std::atomic<std::uint64_t> next_ = 1;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<std::uint64_t> failing_ = kNone;
  std::atomic<bool> gave_up_ = false;
  std::mutex mutex_;
  std::map<std::uint64_t, Remarks> remarks_;
};

}  // namespace

std::unique_ptr<Scheduler> scheduler_for(const Subject& subject, std::uint64_t index, std::uint64_t first_steps) {
  constexpr std::uint64_t kGuessedStepsPerThread = 16;
  const Options& options = subject.options;
  if (options.schedule) return std::make_unique<Replay>(*options.schedule);
  const std::uint64_t expected_steps = index == 0 ? kGuessedStepsPerThread * subject.threads() : first_steps;
  return make_scheduler(options.strategy, options.seed, index, expected_steps);
}

SearchResult search(const Subject& subject, const Deadline& deadline) {
  return SeededSearch(subject, deadline).run();
}

bool fails(const Run& run, const Options& options) {
  return run.failed() || (options.deny_warnings && run.has_remarks());
}

std::string too_few_resident_reason(const Run& run) {
  return fmt::format("under fair progress every block must be resident, and the simulator holds only {} of them",
                     run.state.grids.front().capacity);
}

}  // namespace gridlock::sim
