#include "sim/explore/shrink.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/explore/replay.hpp"

namespace gridlock::sim {
namespace {

constexpr std::uint64_t kStepBudget = 4'000'000;
constexpr std::uint64_t kLeastStepsCharged = 1000;
constexpr std::size_t kFewThreads = 6;
constexpr std::size_t kSomeThreads = 32;
constexpr std::uint64_t kEarlySteps = 24;

using Turns = std::vector<Turn>;

/// What went wrong, apart from which threads it struck.
using Symptoms = std::set<std::tuple<int, SiteId, SiteId>>;

Symptoms symptoms_of(const Run& run, bool with_warnings) {
  enum Kind : std::int8_t { race = -1, hang = -2, invariant = -3 };
  Symptoms symptoms;
  for (const Race& each : run.checker.races()) {
    const auto [first, second] = std::minmax(each.earlier.site, each.later.site);
    if (with_warnings || !each.is_warning()) symptoms.emplace(race, first, second);
  }
  for (const Fault& fault : run.checker.faults()) {
    const bool counts = fault.warning ? with_warnings : !run.checker.may_follow_from_race(fault);
    if (counts) symptoms.emplace(static_cast<int>(fault.violation), fault.site, 0);
  }
  if (run.hangs()) symptoms.emplace(hang, 0, 0);
  if (!run.broken_invariant.empty()) symptoms.emplace(invariant, 0, 0);
  return symptoms;
}

bool same_actor(const Turn& first, const Turn& second) {
  return first.thread == second.thread && first.copy == second.copy;
}

/// Joins consecutive turns of one thread.
Turns merged(const Turns& turns) {
  Turns result;
  for (const Turn& turn : turns) {
    if (result.empty() || !same_actor(result.back(), turn) || turn.choice != 0 || result.back().steps == 0) {
      result.push_back(turn);
    } else {
      result.back().steps = turn.steps == 0 ? 0 : result.back().steps + turn.steps;
    }
  }
  return result;
}

Turns without(Turns turns, std::size_t begin, std::size_t end) {
  turns.erase(turns.begin() + static_cast<std::ptrdiff_t>(begin), turns.begin() + static_cast<std::ptrdiff_t>(end));
  return turns;
}

Turns unbounded(Turns turns, std::size_t begin, std::size_t end) {
  for (std::size_t index = begin; index < end; ++index) {
    turns[index].steps = 0;
  }
  return turns;
}

class Shrinker {
 public:
  Shrinker(Simulator& simulator, const Run& failure, const StopCondition& should_stop)
      : simulator_(simulator),
        should_stop_(should_stop),
        symptoms_(symptoms_of(failure, simulator.subject().options.deny_warnings)),
        best_(failure.history.schedule.turns),
        best_cost_(cost_of(failure, best_)) {}

  Schedule run() {
    if (!attempt({})) try_each_thread_first();
    for (Cost before{}; before != best_cost_ && has_budget();) {
      before = best_cost_;
      simplify_chunks();
      remove_actors();
      simplify_turns();
      try_short_schedules();
    }
    return {.turns = best_};
  }

 private:
  using Cost = std::tuple<std::uint64_t, std::size_t, std::uint64_t>;

  static Cost cost_of(const Run& run, const Turns& turns) {
    std::uint64_t detail = 0;
    for (const Turn& turn : turns) {
      detail += turn.steps + turn.choice;
    }
    return {run.history.preemptions, turns.size(), detail};
  }

  [[nodiscard]] bool has_budget() const { return spent_ < kStepBudget && !best_.empty(); }

  bool attempt(const Turns& turns) {
    if (!has_budget() || turns == best_) return false;
    const Schedule candidate{.turns = merged(turns), .lenient = true};
    Replay replay(candidate);
    const Run run = simulator_.run(replay, Logging::choices, should_stop_);
    spent_ += run.ending == Ending::out_of_time
                  ? kStepBudget
                  : std::max(run.state.steps + run.state.plain_accesses, kLeastStepsCharged);
    const Cost cost = cost_of(run, replay.followed().turns);
    const Symptoms symptoms = symptoms_of(run, simulator_.subject().options.deny_warnings);
    if (cost >= best_cost_ || !std::ranges::includes(symptoms, symptoms_)) return false;
    best_ = replay.followed().turns;
    best_cost_ = cost;
    return true;
  }

  /// Drops runs of turns, or lets each of them go on until its thread waits: long runs first, and from the end.
  void simplify_chunks() {
    for (std::size_t size = std::bit_ceil(best_.size()); size > 0 && has_budget(); size /= 2) {
      for (std::size_t end = best_.size(); end > 0 && has_budget();) {
        const std::size_t begin = end - std::min(end, size);
        if (!attempt(without(best_, begin, end))) attempt(unbounded(best_, begin, end));
        end = std::min(begin, best_.size());
      }
    }
  }

  /// Often it is enough that the right thread goes first.
  void try_each_thread_first() {
    const Turns turns = best_;
    std::set<ActorId> tried;
    for (auto turn = turns.rbegin(); turn != turns.rend() && tried.size() < kSomeThreads; ++turn) {
      if (tried.insert(actor_of(turn->thread)).second && attempt({{.thread = turn->thread}})) return;
    }
  }

  void remove_actors() {
    for (std::size_t index = 0; index < best_.size() && has_budget(); ++index) {
      const Turn turn = best_[index];
      Turns candidate = best_;
      if (std::erase_if(candidate, [&](const Turn& each) { return same_actor(each, turn); }) > 1) attempt(candidate);
    }
  }

  /// Drops each turn's choice, and pulls the turn up to its thread's turn before.
  void simplify_turns() {
    for (std::size_t index = 0; index < best_.size() && has_budget(); ++index) {
      const Turn turn = best_[index];
      Turns candidate = best_;
      candidate[index].choice = 0;
      if (turn.choice != 0 && attempt(candidate)) continue;
      candidate[index] = turn;
      const auto position = candidate.rend() - static_cast<std::ptrdiff_t>(index) - 1;
      const auto earlier =
          std::find_if(position + 1, candidate.rend(), [&](const Turn& each) { return same_actor(each, turn); });
      if (earlier == candidate.rend()) continue;
      std::rotate(position, position + 1, earlier);
      attempt(candidate);
    }
  }

  /// Most bugs need one preemption between two threads. Greedy steps can miss that, so all such are tried.
  void try_short_schedules() {
    std::vector<ThreadId> threads;
    for (const Turn& turn : best_) {
      if (threads.size() < kFewThreads && std::ranges::find(threads, turn.thread) == threads.end())
        threads.push_back(turn.thread);
    }
    for (std::uint64_t steps = 0; steps <= kEarlySteps && std::get<0>(best_cost_) > std::min<std::uint64_t>(steps, 1);
         ++steps) {
      for (const ThreadId first : threads) {
        for (const ThreadId second : threads) {
          attempt({{.thread = first, .steps = steps}, {.thread = second}});
        }
      }
    }
  }

  Simulator& simulator_;
  const StopCondition& should_stop_;
  Symptoms symptoms_;
  Turns best_;
  Cost best_cost_;
  std::uint64_t spent_ = 0;
};

}  // namespace

Schedule shrink(Simulator& simulator, const Run& failure, const StopCondition& should_stop) {
  return Shrinker(simulator, failure, should_stop).run();
}

}  // namespace gridlock::sim
