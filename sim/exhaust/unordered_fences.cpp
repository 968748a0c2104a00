#include "sim/exhaust/unordered_fences.hpp"

#include "sim/exhaust/automata_front_end.hpp"
#include "sim/explore/driver.hpp"
#include "sim/explore/replay.hpp"

namespace gridlock::sim {
namespace {

class WeakenedFences final : public ThreadAutomata {
 public:
  explicit WeakenedFences(ThreadAutomata& real) : real_(real) {}

  Advance advance(Engine& engine, Slot slot, ActorId thread, LocalState from, std::uint64_t result) override {
    Advance advance = real_.advance(engine, slot, thread, from, result);
    auto* fence = std::get_if<op::Fence>(&advance.operation.instruction);
    if (fence != nullptr && fence->order == model::Order::seq_cst) fence->order = model::Order::acq_rel;
    return advance;
  }

  [[nodiscard]] std::optional<Variable> shared_variable(RegionId region) const override {
    return real_.shared_variable(region);
  }

 private:
  ThreadAutomata& real_;
};

/// Empty if the schedule cannot be followed.
std::optional<Run> run_with_real_fences(const World& start, ThreadAutomata& automata, const Schedule& schedule,
                                        const ExhaustiveSettings& settings, const Coverage& coverage) {
  Run run{.state = start.state, .checker = start.checker};
  AutomataFrontEnd front_end(automata);
  Replay replay(schedule);
  replay.begin_run();
  try {
    run.ending = Driver(run, front_end, replay, Logging::nothing).drive(settings.max_steps, [&] {
      return settings.should_stop && settings.should_stop(coverage);
    });
  } catch (const ScheduleError&) {
    return std::nullopt;
  }
  return run;
}

}  // namespace

std::optional<ExhaustiveResult> search_with_unordered_fences(const World& start, ThreadAutomata& automata,
                                                             const ExhaustiveSettings& settings,
                                                             const SearchFunction& search) {
  Coverage coverage;
  bool was_refused = false;
  ExhaustiveSettings confirming = settings;
  confirming.should_stop = [&](const Coverage& so_far) {
    coverage = so_far;
    return settings.should_stop && settings.should_stop(so_far);
  };
  confirming.accepts = [&](const State& finished, const std::function<Schedule()>& make_schedule) {
    Schedule schedule = make_schedule();
    const std::optional<Run> run = run_with_real_fences(start, automata, schedule, settings, coverage);
    if (!run || run->ending != Ending::finished || run->state.memory_hash() != finished.memory_hash()) return false;
    was_refused = !settings.accepts(finished, [&] { return schedule; });
    return !was_refused;
  };
  if (!settings.accepts) confirming.accepts = {};

  WeakenedFences weakened(automata);
  ExhaustiveResult result = search(weakened, confirming);
  if (result.end != ExhaustiveResult::End::failed) {
    const bool may_be_spurious = result.forgot_stores || result.met_racy_idiom || result.suppressed;
    return result.end == ExhaustiveResult::End::complete && may_be_spurious ? std::nullopt : std::optional(result);
  }
  result.is_shortest = false;
  if (was_refused) return result;
  const std::optional<Run> run = run_with_real_fences(start, automata, result.failure, settings, coverage);
  return run && run->failed() ? std::optional(result) : std::nullopt;
}

}  // namespace gridlock::sim
