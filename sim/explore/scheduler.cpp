#include "sim/explore/scheduler.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "sim/engine/hash.hpp"

namespace gridlock::sim {
namespace {

/// Counter-based, because the standard's distributions differ between libraries and a seed must not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : seed_(seed) {}

  void rewind() { drawn_ = 0; }
  std::uint32_t next() { return Hasher().add(seed_ + ++drawn_).value() >> 32; }

  /// `bound` is below 2^32.
  std::uint64_t below(std::uint64_t bound) { return next() * bound >> 32; }
  bool one_in(std::uint64_t odds) { return below(odds) == 0; }

 private:
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

class RoundRobin final : public Scheduler {
 public:
  void begin_run() override {}
  Slot next_actor(const State& state) override { return next_in_order(state); }
};

class Seeded : public Scheduler {
 public:
  explicit Seeded(std::uint64_t seed) : random_(seed) {}

  void begin_run() override {
    random_.rewind();
    odds_of_parting_.reset();
  }

  unsigned choose(Choice kind, unsigned alternatives) override {
    constexpr unsigned kOddsOfTheUnusual = 8;
    if (kind == Choice::run_apart) return parts_lanes() ? 1 : 0;
    return random_.one_in(kOddsOfTheUnusual) ? 1 + static_cast<unsigned>(random_.below(alternatives - 1)) : 0;
  }

 protected:
  Random& random() { return random_; }
  Slot any_runnable(const State& state) { return state.runnable[random_.below(state.runnable.size())]; }

 private:
  /// Lanes that run apart cost up to 32 times as much, so each schedule draws how readily they do.
  bool parts_lanes() {
    constexpr std::array kOdds{0U, 2U, 8U, 32U, 256U};
    if (!odds_of_parting_) odds_of_parting_ = kOdds[random_.below(kOdds.size())];
    return *odds_of_parting_ != 0 && random_.one_in(*odds_of_parting_);
  }

  Random random_;
  std::optional<unsigned> odds_of_parting_;
};

/// Picks uniformly, in bursts whose mean length is drawn once for the schedule.
class RandomWalk final : public Seeded {
 public:
  using Seeded::Seeded;

  void begin_run() override {
    Seeded::begin_run();
    mean_burst_ = std::uint64_t{1} << (2 * random().below(3));
  }

  Slot next_actor(const State& state) override {
    const std::optional<Slot> last = state.last_actor;
    if (last && state.runnable.contains(*last) && !state.last_actor_spins && !random().one_in(mean_burst_))
      return *last;
    return any_runnable(state);
  }

 private:
  std::uint64_t mean_burst_ = 1;
};

/// Picks some lines, and holds threads back just before them. Most steps of a real kernel are of threads that only pass
/// barriers, so a change point that is drawn among all steps seldom falls between a leader's two stores.
class SiteDelays {
 public:
  void clear() { odds_.clear(); }

  bool holds_back(const Request& next, Random& random) {
    constexpr unsigned kOddsOfALine = 3;
    constexpr std::array kOddsOfAVisit{1U, 1U, 4U, 32U};
    if (next.as<op::Continue>() != nullptr || next.as<op::Start>() != nullptr) return false;
    // Drawn on first sight, because the numbers of sites differ between jobs.
    if (next.site >= odds_.size()) odds_.resize(next.site + 1);
    std::optional<unsigned>& odds = odds_[next.site];
    if (!odds) odds = random.one_in(kOddsOfALine) ? kOddsOfAVisit[random.below(kOddsOfAVisit.size())] : 0;
    return *odds != 0 && random.one_in(*odds);
  }

 private:
  std::vector<std::optional<unsigned>> odds_;
};

/// Probabilistic concurrency testing (Burckhardt and others, ASPLOS 2010): the actor of highest priority runs, and at a
/// few random steps drops below all others. A spinning actor drops too. In half the schedules, one that only watches a
/// location drops below those that also signal on it: such a bystander is the one that gets lapped, and among many
/// threads chance would seldom pick it.
class Pct final : public Seeded {
 public:
  Pct(std::uint64_t seed, std::uint64_t expected_steps, bool reverses_fences)
      : Seeded(seed), expected_steps_(expected_steps), reverses_fences_(reverses_fences) {}

  void begin_run() override {
    constexpr std::uint64_t kMostChangePoints = 3;
    Seeded::begin_run();
    actors_.clear();
    queue_ = {};
    lowest_ = 0;
    turn_length_ = 0;
    seen_steps_ = 0;
    fences_passed_ = 0;
    starves_bystanders_ = random().one_in(2);
    delays_sites_ = !random().one_in(3);
    delays_.clear();
    change_points_.resize(random().below(kMostChangePoints + 1));
    std::ranges::generate(change_points_, [&] { return 1 + random().below(expected_steps_); });
  }

  Slot next_actor(const State& state) override {
    // Strict priorities can starve a thread behind a loop that several others run together.
    if (state.steps > (8 * expected_steps_) + kLongestTurn) return any_runnable(state);
    admit_runnable(state);
    const bool knows_last = state.last_actor && *state.last_actor < actors_.size();
    if (std::exchange(last_fenced_, false) && knows_last) {
      queue_.emplace(actors_[*state.last_actor].priority = ++fences_passed_ - (kBelowAllOthers / 2), *state.last_actor);
    } else if (knows_last && should_drop(state, *state.last_actor)) {
      Actor& actor = actors_[*state.last_actor];
      const bool starves = starves_bystanders_ && state.last_actor_spins && actor.last_touched != actor.last_signalled;
      const bool may_wait_for_fenced = fences_passed_ != 0 && (state.last_actor_spins || turn_length_ >= kLongestTurn);
      actor.priority = --lowest_ - (starves || may_wait_for_fenced ? kBelowAllOthers : 0);
      queue_.emplace(actor.priority, *state.last_actor);
    }
    for (;; queue_.pop()) {
      const auto [priority, slot] = queue_.top();
      if (priority != actors_[slot].priority || !state.runnable.contains(slot)) continue;
      turn_length_ = slot == state.last_actor ? turn_length_ + 1 : 1;
      if (starves_bystanders_ && !state.is_copy(slot)) note(state.threads[slot].request, actors_[slot]);
      last_fenced_ = reverses_fences_ && state.machine.runs_warps && is_at_sc_fence(state, slot);
      return slot;
    }
  }

 private:
  static constexpr std::int64_t kBelowAllOthers = std::int64_t{1} << 40;

  struct Actor {
    std::uint64_t identity = 0;  ///< Slots are reused, and a newcomer gets a new priority.
    std::int64_t priority = 0;
    Address last_touched{};
    Address last_signalled{};
  };

  // Such fences order threads as they pass them, which hides a missing acquire unless the threads then go on in another
  // order. A program has few schedules, so some hold each thread after its fence, and let the last go first.
  static bool is_at_sc_fence(const State& state, Slot slot) {
    const auto* fence = state.is_copy(slot) ? nullptr : state.threads[slot].request.as<op::Fence>();
    return fence != nullptr && fence->order == model::Order::seq_cst;
  }

  static void note(const Request& request, Actor& actor) {
    const auto* mbarrier = request.as<op::Mbarrier>();
    const bool signals = mbarrier != nullptr
                             ? model::is_arrival(mbarrier->op)
                             : request.as<op::Atomic>() != nullptr || request.as<op::Store>() != nullptr;
    actor.last_touched = request.operands.address;
    if (signals) actor.last_signalled = actor.last_touched;
  }

  void admit(const State& state, Slot slot) {
    if (slot >= actors_.size()) actors_.resize(slot + 1);
    const std::uint64_t identity =
        1 + std::uint64_t{state.is_copy(slot) ? state.copy_at(slot).number : state.threads[slot].id};
    if (actors_[slot].identity != identity) {
      actors_[slot] = {.identity = identity, .priority = 1 + std::int64_t{random().next()}};
    }
    queue_.emplace(actors_[slot].priority, slot);
  }

  void admit_runnable(const State& state) {
    const bool missed_steps = state.steps > std::exchange(seen_steps_, state.steps) + 1;
    if (!missed_steps) {
      std::ranges::for_each(state.runnable.recent(), [&](Slot slot) { admit(state, slot); });
      return;
    }
    actors_.resize(std::max(actors_.size(), state.threads.size() + state.copies.size()));
    for (std::size_t index = 0; index < state.runnable.size(); ++index) {
      admit(state, state.runnable[index]);
    }
  }

  bool should_drop(const State& state, Slot last) {
    if (state.last_actor_spins || turn_length_ >= kLongestTurn) return true;
    if (std::ranges::find(change_points_, state.steps) != change_points_.end()) return true;
    return delays_sites_ && !state.is_copy(last) && state.runnable.contains(last) &&
           delays_.holds_back(state.threads[last].request, random());
  }

  std::uint64_t expected_steps_;
  bool reverses_fences_;
  bool last_fenced_ = false;
  std::int64_t fences_passed_ = 0;
  std::vector<std::uint64_t> change_points_;
  std::vector<Actor> actors_;
  std::priority_queue<std::pair<std::int64_t, Slot>> queue_;  ///< Stale entries are dropped as they reach the top.
  std::int64_t lowest_ = 0;
  bool starves_bystanders_ = false;
  bool delays_sites_ = false;
  SiteDelays delays_;
  std::uint64_t turn_length_ = 0;
  std::uint64_t seen_steps_ = 0;
};

}  // namespace

std::unique_ptr<Scheduler> make_scheduler(Strategy strategy, std::uint64_t seed, std::uint64_t index,
                                          std::uint64_t expected_steps) {
  if (strategy == Strategy::mixed && index == 0) strategy = Strategy::round_robin;
  if (strategy == Strategy::mixed) strategy = index % 3 == 2 ? Strategy::random : Strategy::pct;
  const std::uint64_t own_seed = Hasher().add(seed, index).value();
  if (strategy == Strategy::round_robin) return std::make_unique<RoundRobin>();
  if (strategy == Strategy::random) return std::make_unique<RandomWalk>(own_seed);
  return std::make_unique<Pct>(own_seed, std::clamp<std::uint64_t>(expected_steps, 1, kMaxSteps), index % 3 == 1);
}

}  // namespace gridlock::sim
