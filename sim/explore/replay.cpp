#include "sim/explore/replay.hpp"

#include <fmt/core.h>

#include <string_view>

namespace gridlock::sim {
namespace {

std::string_view obstacle(const State& state, const Turn& turn, std::optional<Slot> slot) {
  if (turn.copy) return "that copy is not in flight";
  if (!slot) return "that thread does not exist, has not started, or has exited with its block";
  switch (state.threads[*slot].status) {
    case Status::exited: return "that thread has exited";
    case Status::halted: return "that thread has stopped at a fault";
    default: return "that thread is waiting for others";
  }
}

}  // namespace

void Replay::begin_run() {
  followed_ = {};
  turn_ = 0;
  steps_taken_ = 0;
}

void Replay::end_run(const State& state) {
  if (state.finished()) next_scripted(state);  // Refuses any turn that is left.
}

bool Replay::is_scripted() const {
  const bool last_turn_is_over = turn_ + 1 == script_.turns.size() && steps_taken_ != 0 &&
                                 (script_.turns[turn_].steps == 0 || script_.turns[turn_].steps == steps_taken_);
  return turn_ < script_.turns.size() && !last_turn_is_over;
}

// When a spin is proved depends on the compiler, so an exact schedule may also poll with a thread that is parked.
bool Replay::can_step(const State& state, const Turn& turn, std::optional<Slot> slot) const {
  if (!slot) return false;
  if (state.runnable.contains(*slot)) return true;
  return !script_.lenient && !turn.copy && state.threads[*slot].status == Status::parked;
}

void Replay::refuse(const State& state, std::optional<Slot> slot) const {
  const Turn& turn = script_.turns[turn_];
  throw ScheduleError(fmt::format("cannot take step {} of turn {} of the schedule, `{}`: {}", steps_taken_ + 1,
                                  turn_ + 1, to_string(Schedule{.turns = {turn}}), obstacle(state, turn, slot)));
}

std::optional<Slot> Replay::next_scripted(const State& state) {
  for (; turn_ < script_.turns.size(); ++turn_, steps_taken_ = 0) {
    const Turn& turn = script_.turns[turn_];
    const std::optional<Slot> slot = turn.copy ? state.slot_of_copy(*turn.copy) : state.slot_of(turn.thread);
    const bool possible = can_step(state, turn, slot);
    const bool gives_way = !possible || state.last_actor_spins || steps_taken_ >= kLongestTurn || turn.copy;
    if (steps_taken_ != 0 && (turn.steps == 0 ? gives_way : steps_taken_ == turn.steps)) continue;
    if (!possible && !script_.lenient) refuse(state, slot);
    if (!possible) continue;
    if (++steps_taken_ == 1) {
      followed_.turns.push_back(turn);
      choice_ = turn.choice;
    }
    if (turn.steps != 0) followed_.turns.back().steps = steps_taken_;
    return slot;
  }
  return std::nullopt;
}

Slot Replay::next_actor(const State& state) {
  choice_ = 0;
  if (const std::optional<Slot> slot = next_scripted(state)) return *slot;
  const std::optional<Slot> last = state.last_actor;
  if (last && state.runnable.contains(*last) && !state.last_actor_spins && ++steps_taken_ < kLongestTurn) return *last;
  steps_taken_ = 0;
  return next_in_order(state);
}

unsigned Replay::choose(Choice kind, unsigned alternatives) {
  return (choice_ >> shift_in_turn(kind)) % alternatives;
}

}  // namespace gridlock::sim
