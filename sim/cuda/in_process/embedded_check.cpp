#include "sim/program/embedded_check.hpp"

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/in_process/inner_runs.hpp"
#include "sim/program/only_run.hpp"

namespace gridlock::sim::cuda {
namespace {

class CheckInStretches final : public EmbeddedCheck {
 public:
  void use(const Options& options) override {
    const std::unique_lock lock = lock_runtime();
    if (inner_run() != nullptr) finish();
    options_ = options;
    options_.should_stop = {};
    options_.on_progress = {};
    options_.on_coverage = {};
    begin_stretch();
  }

  void begin_call(const CallStack& lines) override {
    set_lines_of_calls(lines);
    const std::unique_lock lock = lock_runtime();
    start_clock();
  }

  std::optional<Stretch> end_call() override {
    set_lines_of_calls({});
    const std::unique_lock lock = lock_runtime();
    call_start_ = std::nullopt;
    return is_due() ? turn_over() : std::nullopt;
  }

  std::optional<Stretch> end_stretch() override {
    const std::unique_lock lock = lock_runtime();
    return turn_over();
  }

 private:
  using Time = std::chrono::steady_clock::time_point;

  std::optional<Stretch> turn_over() {
    if (!is_run_over() && !has_queued_work() && device().news_mark() == 0) return std::nullopt;
    RunResult result = finish();
    begin_stretch();
    if (result.out_of_time) result.inconclusive_reason = why_time_is_up(options_) + result.pending;
    if (result.in_place && !result.in_place->is_enough && !result.proof.is_deterministic && !result.fails())
      result.unchecked.emplace_back("launches that the host did not wait for at once got only one schedule");
    if (!result.variants.empty())
      result.unchecked.emplace_back("other schedules gave other results, which the program was not shown");
    return Stretch{report_of_only_run(result, options_, "the driver's work"), result.cost.launches, result.bad_input};
  }

  void start_clock() { call_start_ = std::chrono::steady_clock::now(); }
  [[nodiscard]] bool has_queued_work() const { return device().last_work() != work_before_; }

  [[nodiscard]] bool is_due() const {
    if (is_run_over() || (device().news_mark() != 0 && device().finish().fails())) return true;
    return device().has_launched() && !device().has_unawaited_work() &&
           device().host_actors().has_at_most_one_running();
  }

  RunResult finish() {
    start_clock();
    RunResult result = runs_.finish(/*runs_queued_work=*/true);
    call_start_ = std::nullopt;
    return result;
  }

  void begin_stretch() {
    RunRequest request{.options = options_,
                       .in_place = {{options_.schedules, options_.jobs, options_.shrink, options_.tries_fixes,
                                     /*is_the_only_run=*/true}}};
    // A notebook may rest for long between a launch and its wait.
    request.options.timeout = std::chrono::years(1);
    request.options.should_stop = [this] {
      const std::optional<Time> start = call_start_;
      return start && std::chrono::steady_clock::now() - *start > options_.timeout;
    };
    runs_.go_on(request, services_of_process());
    work_before_ = device().last_work();
  }

  InnerRuns runs_;
  Options options_;
  WorkId work_before_ = 0;
  std::optional<Time> call_start_;
};

}  // namespace
}  // namespace gridlock::sim::cuda

extern "C" gridlock::sim::EmbeddedCheck* gridlock_embedded_check() {
  static gridlock::sim::cuda::CheckInStretches check;
  return &check;
}
