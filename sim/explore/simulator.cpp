#include "sim/explore/simulator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sim/engine/engine.hpp"
#include "sim/explore/cycle_search.hpp"

namespace gridlock::sim {
namespace {

constexpr std::uint64_t kStepsBetweenStopChecks = 256;

class EventLog final : public Observer {
 public:
  EventLog(Checker& checker, History& history) : checker_(checker), history_(history) {}

  void on_access(const Access& access, const Clock& clock) override { checker_.on_access(access, clock); }
  void on_access_finished(const Access& access, Tick now) override { checker_.on_access_finished(access, now); }
  void on_fault(const Fault& fault) override { checker_.on_fault(fault); }
  void on_block_exit(unsigned place) override { checker_.on_block_exit(place); }
  [[nodiscard]] bool wants_events() const override { return true; }

  void on_event(const Event& event) override {
    history_.complete = history_.events.size() < History::kMaxEvents;
    if (history_.complete) history_.events.push_back(event);
  }

 private:
  Checker& checker_;
  History& history_;
};

/// Drives one run. Every choice passes through here, so this is also the one log of them.
class Driver final : public Chooser {
 public:
  Driver(Run& run, FrontEnd& front_end, Scheduler& scheduler, bool logs)
      : run_(run), scheduler_(scheduler), cycles_(run.state, front_end), logs_(logs) {}

  Ending drive(Engine& engine, std::uint64_t max_steps, const StopCondition& should_stop) {
    const State& state = run_.state;
    std::optional<std::uint64_t> last_step;
    while (!state.runnable.empty()) {
      // After a finding the run goes on for a while, since others that are independent of it may follow.
      if (!last_step && run_.checker.failed())
        last_step = (2 * state.steps) + (16 * state.threads.size()) + kLongestTurn;
      if (last_step && state.steps >= *last_step) return Ending::cut_short;
      if (state.steps >= max_steps) return Ending::out_of_steps;
      if (state.steps % kStepsBetweenStopChecks == 0 && should_stop()) return Ending::out_of_time;
      const Slot slot = next_actor(state);
      if (slot == kCycle) return Ending::livelock;
      engine.step(slot);
    }
    scheduler_.end_run(state);
    return state.finished() ? Ending::finished : Ending::stuck;
  }

  Slot next_actor(const State& state) override {
    seeks_cycle_ = !scheduler_.is_scripted() && cycles_.is_due();
    const Slot slot = seeks_cycle_ ? cycles_.next_actor().value_or(kCycle) : scheduler_.next_actor(state);
    if (slot == kCycle) {
      run_.cycle_start = cycles_.cycle_start();
    } else if (logs_) {
      log_step(state, slot);
    }
    return slot;
  }

  unsigned choose(Choice kind, unsigned alternatives) override {
    const unsigned choice = seeks_cycle_ ? 0 : scheduler_.choose(kind, alternatives);
    if (logs_ && choice != 0) log_choice(choice);
    return choice;
  }

 private:
  static constexpr Slot kCycle = ~Slot{0};

  void log_step(const State& state, Slot slot) {
    std::vector<Turn>& turns = run_.history.schedule.turns;
    const Turn step = state.is_copy(slot) ? Turn{.copy = state.copy_at(slot).number}
                                          : Turn{.thread = thread_of(state.threads[slot].id), .steps = 1};
    if (!turns.empty() && !step.copy && !turns.back().copy && turns.back().thread == step.thread) {
      ++turns.back().steps;
      return;
    }
    const std::optional<Slot> last = state.last_actor;
    // A slot that has changed hands is runnable again, but its last thread has exited.
    const bool could_go_on = last && !state.is_copy(*last) && state.runnable.contains(*last) &&
                             thread_of(state.threads[*last].id) == turns.back().thread;
    if (could_go_on && !state.last_actor_spins && !seeks_cycle_ && turns.back().steps < kLongestTurn) {
      ++run_.history.preemptions;
    }
    turns.push_back(step);
  }

  /// A choice belongs to a turn's first step, so the step that made it starts a turn.
  void log_choice(unsigned choice) {
    std::vector<Turn>& turns = run_.history.schedule.turns;
    if (turns.back().steps > 1) {
      --turns.back().steps;
      turns.push_back({.thread = turns.back().thread, .steps = 1});
    }
    turns.back().choice = choice;
  }

  Run& run_;
  Scheduler& scheduler_;
  CycleSearch cycles_;
  bool logs_;
  bool seeks_cycle_ = false;
};

}  // namespace

Simulator::Simulator(const Subject& subject)
    : subject_(subject),
      front_end_({.body = subject.call.body,
                  .launch = subject.launch,
                  .compute_capability = subject.device.compute_capability,
                  .stack_bytes = subject.options.stack_bytes}) {}

// Static shared memory shows only as a block touches it. If it turns out to leave room for fewer blocks, the run is
// made again with those.
Run Simulator::run(Scheduler& scheduler, Logging logging, const StopCondition& should_stop) {
  for (std::uint64_t assumed = 0;;) {
    Run run = run_once(scheduler, logging, should_stop, assumed);
    const std::uint64_t touched = std::max(assumed, run.state.most_static_shared_bytes);
    if (touched > model::kMaxStaticSharedBytes || subject_.capacity(touched) == 0) {
      throw InputError(fmt::format(
          "cannot launch {}: a block has {} bytes of static shared memory; the limits are {}, and {} with the dynamic",
          to_string(subject_.launch), touched, model::kMaxStaticSharedBytes, subject_.device.shared_bytes_per_block));
    }
    const bool same_room = subject_.machine(touched).resident_blocks == subject_.machine(assumed).resident_blocks;
    if (same_room || front_end_.is_wrecked()) return run;
    assumed = touched;
  }
}

Run Simulator::run_once(Scheduler& scheduler, Logging logging, const StopCondition& should_stop,
                        std::uint64_t static_shared_bytes) {
  Machine machine = subject_.machine(static_shared_bytes);
  const bool fits = !subject_.launch.cooperative || machine.resident_blocks == machine.topology.blocks();
  if (!fits) machine.resident_blocks = 0;
  Run run{.state = State(machine, subject_.call.buffers),
          .checker = Checker(machine.topology),
          .ending = Ending::does_not_fit,
          .static_shared_bytes = static_shared_bytes};
  if (!fits) return run;

  front_end_.begin_run();
  scheduler.begin_run();
  EventLog event_log(run.checker, run.history);
  Driver driver(run, front_end_, scheduler, logging != Logging::nothing);
  Engine engine(run.state, front_end_, logging == Logging::events ? static_cast<Observer&>(event_log) : run.checker,
                driver);
  try {
    run.ending = driver.drive(engine, subject_.max_steps(), should_stop);
  } catch (const Interrupted& interrupted) {
    run.ending = Ending::out_of_time;
    run.runaway = interrupted.last_seen;
  }
  if (run.ending == Ending::finished && !run.checker.failed() && subject_.options.invariant) {
    run.broken_invariant = subject_.options.invariant(outcome_of(subject_, run.state));
  }
  return run;
}

Outcome outcome_of(const Subject& subject, const State& state) {
  std::vector<std::vector<std::byte>> contents;
  contents.reserve(subject.call.buffers.size());
  for (std::size_t index = 0; index < subject.call.buffers.size(); ++index) {
    contents.push_back(state.global.regions()[index].bytes);
  }
  return {subject.call.buffers, std::move(contents)};
}

}  // namespace gridlock::sim
