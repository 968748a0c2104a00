#include "sim/schedule/shrink.hpp"

#include <algorithm>
#include <bit>
#include <compare>
#include <limits>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace gridlock::sim {
namespace {

constexpr std::size_t kFewThreads = 6;
constexpr std::size_t kSomeThreads = 32;
constexpr std::uint64_t kEarlySteps = 24;

/// In the first round a pass ends after so many failures in a row, so that no one pass spends a small budget.
constexpr std::size_t kFailedTriesAtFirst = 12;

using Turns = std::vector<Turn>;
using TurnTaker = std::tuple<unsigned, unsigned, unsigned, std::optional<unsigned>>;

TurnTaker taker_of(const Turn& turn) {
  return {turn.epoch, turn.thread.block, turn.thread.thread, turn.copy};
}

std::vector<TurnTaker> takers_of(const Turns& turns) {
  std::set<TurnTaker> takers;
  for (const Turn& turn : turns) {
    takers.insert(taker_of(turn));
  }
  return {takers.begin(), takers.end()};
}

bool is_unusual(const Turn& turn) {
  return turn.choice != 0 || turn.stale != 0;
}

/// Appends the turns, joining consecutive ones of one thread.
void append_merged(const Turns& turns, Turns& result) {
  const std::size_t before = result.size();
  for (const Turn& turn : turns) {
    if (result.size() == before || taker_of(result.back()) != taker_of(turn) || is_unusual(turn) ||
        result.back().steps == 0) {
      result.push_back(turn);
    } else {
      result.back().steps = turn.steps == 0 ? 0 : result.back().steps + turn.steps;
    }
  }
}

template <class Item>
std::vector<Item> without(std::vector<Item> items, std::size_t begin, std::size_t end) {
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(begin), items.begin() + static_cast<std::ptrdiff_t>(end));
  return items;
}

Turns moved(const Turns& turns, std::size_t from, std::size_t to) {
  Turns result = without(turns, from, from + 1);
  result.insert(result.begin() + static_cast<std::ptrdiff_t>(to), turns[from]);
  return result;
}

/// Most telling first.
struct Cost {
  bool has_loop = false;
  std::uint64_t stale_accesses = 0;
  bool reorders_blocks = false;
  std::uint64_t preemptions = 0;
  std::size_t takers = 0;
  std::size_t turns = 0;
  std::size_t block_starts = 0;
  std::vector<unsigned> block_order{};  ///< Index order is the least.
  std::uint64_t staleness = 0;
  std::uint64_t detail = 0;

  auto operator<=>(const Cost&) const = default;
};

Cost cost_of(const Trial& trial) {
  const Schedule& schedule = trial.followed;
  Cost cost{.has_loop = schedule.loop_start.has_value(),
            .stale_accesses = trial.stale_accesses,
            .reorders_blocks = !schedule.block_starts.empty(),
            .preemptions = trial.preemptions,
            .takers = takers_of(schedule.turns).size(),
            .turns = schedule.turns.size(),
            .block_starts = schedule.block_starts.size(),
            .block_order = schedule.block_starts};
  for (const Turn& turn : schedule.turns) {
    cost.staleness += turn.stale;
    cost.detail += turn.steps + turn.choice;
  }
  return cost;
}

class Shrinker {
 public:
  Shrinker(const Trial& failure, const TrySchedule& try_schedule, const ShrinkSettings& settings)
      : failure_(failure), try_schedule_(try_schedule), settings_(settings), budget_(settings.budget) {
    adopt(failure);
  }

  Schedule run() {
    attempt({}, {}, {});
    attempt({}, {}, starts_);
    attempt(turns_, {}, starts_);
    simplify_all();
    most_failed_tries_ = std::numeric_limits<std::size_t>::max();
    for (Cost before{}; before != cost_ && has_budget();) {
      before = cost_;
      simplify_all();
      try_short_schedules();
    }
    return std::move(best_);
  }

 private:
  using ChunkEdit = std::function<bool(std::size_t begin, std::size_t end)>;

  [[nodiscard]] bool has_budget() const { return budget_ != 0 && !(best_.turns.empty() && starts_.empty()); }

  void adopt(const Trial& trial) {
    best_ = trial.followed;
    cost_ = cost_of(trial);
    const std::size_t loop_start = best_.loop_start.value_or(best_.turns.size());
    turns_ = without(best_.turns, loop_start, best_.turns.size());
    loop_ = without(best_.turns, 0, loop_start);
    starts_ = best_.block_starts;
  }

  bool attempt(const Turns& turns, const Turns& loop, const std::vector<unsigned>& starts) {
    if (!has_budget() || (turns == turns_ && loop == loop_ && starts == starts_)) return false;
    Schedule candidate{.lenient = true,
                       .block_starts = starts,
                       .literal = best_.literal,
                       .fills_barriers = !best_.literal,
                       .host_calls = best_.host_calls};
    append_merged(turns, candidate.turns);
    if (!loop.empty()) candidate.loop_start = candidate.turns.size();
    append_merged(loop, candidate.turns);
    const Trial trial = try_schedule_(candidate);
    budget_ -= std::clamp<std::uint64_t>(trial.work, 1, budget_);
    if (!std::ranges::includes(trial.symptoms, failure_.symptoms) || cost_of(trial) >= cost_) return false;
    if (settings_.keeps_length && trial.operations > failure_.operations) return false;
    adopt(trial);
    return true;
  }

  bool attempt(const Turns& turns) { return attempt(turns, loop_, starts_); }

  /// Long runs of `items` first, and from the end. An edit that succeeds may change them.
  template <class Item>
  void in_chunks(const std::vector<Item>& items, const ChunkEdit& edit) {
    std::size_t failures = 0;
    for (std::size_t size = std::bit_ceil(items.size()); size > 0; size /= 2) {
      for (std::size_t end = items.size(); end > 0;) {
        if (!has_budget() || failures >= most_failed_tries_) return;
        const std::size_t begin = end - std::min(end, size);
        failures = edit(begin, end) ? 0 : failures + 1;
        end = std::min(begin, items.size());
      }
    }
  }

  void simplify_all() {
    put_blocks_in_order();
    if (cost_.stale_accesses == 0) try_each_thread_first();
    remove_takers();
    make_ordinary();
    in_chunks(turns_, [&](auto begin, auto end) { return attempt(without(turns_, begin, end)) || open(begin, end); });
    in_chunks(loop_, [&](auto begin, auto end) { return attempt(turns_, without(loop_, begin, end), starts_); });
    std::size_t failures = 0;
    for (std::size_t index = 0; index < turns_.size() && has_budget() && failures < most_failed_tries_; ++index) {
      failures = lessen(index) || pull_up(index) || push_down(index) ? 0 : failures + 1;
    }
  }

  void put_blocks_in_order() {
    constexpr unsigned kNoSuchBlock = ~0U;  // A lenient schedule starts the lowest instead.
    in_chunks(starts_, [&](std::size_t begin, std::size_t end) {
      if (attempt(turns_, loop_, without(starts_, begin, end))) return true;
      std::vector<unsigned> candidate = starts_;
      std::ranges::fill(std::span(candidate).subspan(begin, end - begin), kNoSuchBlock);
      return end != starts_.size() && attempt(turns_, loop_, candidate);
    });
  }

  /// A turn that goes on until its thread waits. A literal one would spin for long, but the last goes on by itself.
  [[nodiscard]] Turn last_turn_of(const Turn& turn) const {
    return {.thread = turn.thread, .steps = best_.literal ? 1U : 0U, .epoch = turn.epoch};
  }

  /// Often it is enough that the right thread goes first.
  void try_each_thread_first() {
    const Turns turns = turns_;
    std::set<TurnTaker> tried;
    for (auto turn = turns.rbegin(); turn != turns.rend() && tried.size() < std::min(kSomeThreads, most_failed_tries_);
         ++turn) {
      if (tried.insert(taker_of(*turn)).second && attempt({last_turn_of(*turn)}, {}, starts_)) return;
    }
  }

  void remove_takers() {
    std::vector<TurnTaker> takers = takers_of(turns_);
    in_chunks(takers, [&](std::size_t begin, std::size_t end) {
      const auto removed = std::span(takers).subspan(begin, end - begin);
      Turns candidate = turns_;
      std::erase_if(candidate, [&](const Turn& turn) { return std::ranges::binary_search(removed, taker_of(turn)); });
      if (!attempt(candidate)) return false;
      takers = takers_of(turns_);
      return true;
    });
  }

  [[nodiscard]] std::vector<std::size_t> unusual_turns() const {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < turns_.size(); ++index) {
      if (is_unusual(turns_[index])) indices.push_back(index);
    }
    return indices;
  }

  /// A poll that failed by bad luck is a step that is no longer needed once it succeeds.
  [[nodiscard]] Turns made_ordinary(std::span<const std::size_t> indices, bool drops_polls) const {
    Turns result;
    for (std::size_t index = 0; index < turns_.size(); ++index) {
      Turn turn = turns_[index];
      if (std::ranges::binary_search(indices, index)) {
        turn.choice = 0;
        turn.stale = 0;
        if (drops_polls && turn.steps == 1) continue;
        if (drops_polls && turn.steps != 0) --turn.steps;
      }
      result.push_back(turn);
    }
    return result;
  }

  void make_ordinary() {
    std::vector<std::size_t> unusual = unusual_turns();
    in_chunks(unusual, [&](std::size_t begin, std::size_t end) {
      const auto chunk = std::span(unusual).subspan(begin, end - begin);
      if (!attempt(made_ordinary(chunk, false)) && !attempt(made_ordinary(chunk, true))) return false;
      unusual = unusual_turns();
      return true;
    });
  }

  /// Lets each of these turns go on until its thread waits.
  bool open(std::size_t begin, std::size_t end) {
    Turns candidate = turns_;
    if (best_.literal) {
      candidate[end - 1].steps = std::min<std::uint64_t>(candidate[end - 1].steps, 1);
      return end == turns_.size() && attempt(candidate);
    }
    for (Turn& turn : std::span(candidate).subspan(begin, end - begin)) {
      turn.steps = 0;
    }
    return attempt(candidate);
  }

  /// Makes a stale turn less so.
  bool lessen(std::size_t index) {
    const Turn turn = turns_[index];
    for (unsigned stale = 1; stale <= turn.stale; ++stale) {
      Turns candidate = turns_;
      candidate[index].choice = 0;
      candidate[index].stale = stale;
      if (attempt(candidate)) return true;
    }
    return false;
  }

  /// Moves a turn up to its thread's turn before.
  bool pull_up(std::size_t index) {
    for (std::size_t earlier = index; earlier-- > 0;) {
      if (taker_of(turns_[earlier]) == taker_of(turns_[index])) return attempt(moved(turns_, index, earlier + 1));
    }
    return false;
  }

  /// Moves a turn down to its thread's next. If it ended in a spin, it then needs only the steps that led there.
  bool push_down(std::size_t index) {
    constexpr std::uint64_t kMostStepsBeforeASpin = 4;
    for (std::size_t later = index + 1; later < turns_.size(); ++later) {
      if (taker_of(turns_[later]) != taker_of(turns_[index])) continue;
      Turns candidate = moved(turns_, index, later - 1);
      const std::uint64_t all_steps = turns_[index].steps;
      if (attempt(candidate)) return true;
      for (std::uint64_t steps = 1; steps <= kMostStepsBeforeASpin && steps != all_steps; ++steps) {
        candidate[later - 1].steps = steps;
        if (attempt(candidate)) return true;
      }
      break;
    }
    return false;
  }

  /// Most bugs need one preemption between two threads, and nothing stale. Greedy steps can miss that, so all such are
  /// tried.
  void try_short_schedules() {
    if (turns_.empty()) return;
    std::set<TurnTaker> known;
    Turns takers;
    for (const Turn& turn : turns_) {
      const bool is_wanted = takers.size() < kFewThreads && turn.epoch == turns_.back().epoch;
      if (is_wanted && known.insert(taker_of(turn)).second) takers.push_back(last_turn_of(turn));
    }
    for (std::uint64_t steps = best_.literal ? 1 : 0; steps <= kEarlySteps; ++steps) {
      if (cost_.stale_accesses == 0 && cost_.preemptions <= std::min<std::uint64_t>(steps, 1)) return;
      for (Turn first : takers) {
        first.steps = steps;
        for (const Turn& second : takers) {
          attempt({first, second}, {}, starts_);
        }
      }
    }
  }

  const Trial& failure_;
  const TrySchedule& try_schedule_;
  const ShrinkSettings& settings_;
  std::uint64_t budget_;
  std::size_t most_failed_tries_ = kFailedTriesAtFirst;

  Schedule best_;
  Cost cost_;
  Turns turns_;  ///< Of the best, before its loop.
  Turns loop_;
  std::vector<unsigned> starts_;
};

}  // namespace

Schedule shrink(const Trial& failure, const TrySchedule& try_schedule, const ShrinkSettings& settings) {
  return Shrinker(failure, try_schedule, settings).run();
}

}  // namespace gridlock::sim
