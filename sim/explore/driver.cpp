#include "sim/explore/driver.hpp"

#include <algorithm>

namespace gridlock::sim {

bool EventLog::wants_accesses_at(SiteId site) const {
  return !sites_ || std::ranges::find(*sites_, site) != sites_->end();
}

void EventLog::on_event(const Event& event) {
  history_.complete = history_.events.size() < History::kMaxEvents;
  if (history_.complete) history_.events.push_back(event);
}

Driver::Driver(Run& run, FrontEnd& front_end, Scheduler& scheduler, Logging logging)
    : run_(run),
      scheduler_(scheduler),
      cycles_(run.state, front_end),
      event_log_(run),
      engine_(run.state, front_end, logging == Logging::events ? static_cast<Observer&>(event_log_) : run.checker,
              *this),
      first_step_(run.state.steps),
      logs_(logging != Logging::nothing) {}

std::optional<Ending> Driver::step(std::uint64_t max_steps, const StopCondition& should_stop) {
  constexpr std::uint64_t kStepsBetweenStopChecks = 256;
  const State& state = run_.state;
  const std::uint64_t steps = state.steps - first_step_;
  // After a finding the run goes on for a while, since others that are independent of it may follow.
  if (!last_step_ && run_.checker.failed()) last_step_ = (2 * steps) + (16 * state.threads.size()) + kLongestTurn;
  if (last_step_ && steps >= *last_step_) return Ending::cut_short;
  if (steps >= max_steps) return Ending::out_of_steps;
  if (state.steps % kStepsBetweenStopChecks == 0 && should_stop()) return Ending::out_of_time;
  const Slot slot = next_actor(state);
  if (slot == kCycle) return Ending::livelock;
  engine_.step(slot);
  return std::nullopt;
}

Ending Driver::drive(std::uint64_t max_steps, const StopCondition& should_stop) {
  while (!run_.state.runnable.empty()) {
    if (const std::optional<Ending> ending = step(max_steps, should_stop)) return *ending;
  }
  scheduler_.end_run(run_.state);
  return run_.state.finished() ? Ending::finished : Ending::stuck;
}

Slot Driver::next_actor(const State& state) {
  seeks_cycle_ = !scheduler_.is_scripted() && cycles_.is_due();
  const Slot slot = seeks_cycle_ ? cycles_.next_actor().value_or(kCycle) : scheduler_.next_actor(state);
  if (slot == kCycle) {
    run_.cycle_start = cycles_.cycle_start();
  } else if (logs_) {
    log_step(state, slot);
  }
  return slot;
}

unsigned Driver::choose(Choice kind, unsigned alternatives) {
  const unsigned choice = seeks_cycle_ ? 0 : scheduler_.choose(kind, alternatives);
  if (logs_ && choice != 0) log_choice(choice << shift_in_turn(kind));
  return choice;
}

void Driver::log_step(const State& state, Slot slot) {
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
void Driver::log_choice(unsigned choice) {
  std::vector<Turn>& turns = run_.history.schedule.turns;
  if (turns.back().steps > 1) {
    --turns.back().steps;
    turns.push_back({.thread = turns.back().thread, .steps = 1});
  }
  turns.back().choice |= choice;
}

}  // namespace gridlock::sim
