#include "sim/explore/scheduler.hpp"

#include <algorithm>
#include <array>

#include "sim/explore/covered_actors.hpp"
#include "sim/explore/pct.hpp"
#include "sim/explore/seeded.hpp"

namespace gridlock::sim {
namespace {

// By a schedule's index, going round. Under the mixed strategy, 2, 5, 8 and 11 are random walks.
constexpr auto kTempers = std::to_array<Temper>({
    {Staleness::never, BlockSequence::forwards, Withholding::never},
    {Staleness::always, BlockSequence::backwards, Withholding::at_once},
    {Staleness::often, BlockSequence::shuffled, Withholding::at_once},
    {Staleness::alternate, BlockSequence::shuffled, Withholding::later},
    {Staleness::never, BlockSequence::shuffled, Withholding::never},
    {Staleness::often, BlockSequence::forwards, Withholding::later},
    {Staleness::often, BlockSequence::shuffled, Withholding::later},
    {Staleness::always, BlockSequence::shuffled, Withholding::at_once},
    {Staleness::never, BlockSequence::backwards, Withholding::later},
    {Staleness::seldom, BlockSequence::forwards, Withholding::later},
    {Staleness::never, BlockSequence::shuffled, Withholding::later},
    {Staleness::seldom, BlockSequence::shuffled, Withholding::never},
});

class RoundRobin final : public Scheduler {
 public:
  void begin_run() override {}
  Slot next_actor(const State& state) override { return next_in_order(state); }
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
    // Round robin lets the first block run alone, and this the last.
    if (!last && temper().withholding == Withholding::at_once && may_starve_blocks(state.machine)) {
      return state.runnable.next_from(std::ranges::max_element(state.blocks, {}, &Block::index)->first_slot);
    }
    if (last && state.runnable.contains(*last) && !state.last_actor_spins && !random().one_in(mean_burst_)) {
      return *last;
    }
    return any_runnable(state);
  }

 private:
  std::uint64_t mean_burst_ = 1;
};

}  // namespace

std::unique_ptr<Scheduler> make_scheduler(Strategy strategy, std::uint64_t seed, std::uint64_t index,
                                          std::uint64_t expected_steps) {
  if (strategy == Strategy::mixed && index == 0) strategy = Strategy::round_robin;
  if (strategy == Strategy::mixed) strategy = index % 3 == 2 ? Strategy::random : Strategy::pct;
  if (strategy == Strategy::round_robin) return std::make_unique<RoundRobin>();
  const std::uint64_t own_seed = Hasher().add(seed, index).value();
  const std::uint64_t steps = std::clamp<std::uint64_t>(expected_steps, 1, kMaxSteps);
  const Temper& temper = kTempers[index % kTempers.size()];
  if (strategy == Strategy::random) return std::make_unique<RandomWalk>(own_seed, steps, temper);
  return std::make_unique<Pct>(own_seed, steps, temper, index % 3 == 1);
}

}  // namespace gridlock::sim
