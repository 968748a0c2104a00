// The strategies. Each settles every choice of a run, and is a pure function of its seed or script.
#pragma once

#include <cstdint>
#include <memory>

#include "gridlock/options.hpp"
#include "sim/engine/choice.hpp"
#include "sim/engine/state.hpp"

namespace gridlock::sim {

/// A thread that has run this long without a break is treated as spinning, so that a loop with effects cannot starve
/// the thread it waits for.
constexpr std::uint64_t kLongestTurn = 1000;

class Scheduler : public Chooser {
 public:
  /// Goes back to the start of the schedule.
  virtual void begin_run() = 0;
  virtual void end_run(const State& /*state*/) {}

  /// While this is true, nothing else may take over the choices.
  [[nodiscard]] virtual bool is_scripted() const { return false; }

  unsigned choose(Choice /*kind*/, unsigned /*alternatives*/) override { return 0; }
};

/// The runnable actor after the last one that stepped, going round.
inline Slot next_in_order(const State& state) {
  return state.runnable.next_from(state.last_actor ? *state.last_actor + 1 : 0);
}

/// The scheduler of schedule `index`. It learns nothing from other schedules but `expected_steps`, the length of
/// schedule 0, so the results are the same for any number of jobs.
std::unique_ptr<Scheduler> make_scheduler(Strategy strategy, std::uint64_t seed, std::uint64_t index,
                                          std::uint64_t expected_steps);

}  // namespace gridlock::sim
