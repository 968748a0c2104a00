// The runnable actors that the progress model is sure to give turns, kept up to date step by step.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "sim/engine/progress.hpp"
#include "sim/engine/runnable_set.hpp"

namespace gridlock::sim {

/// Otherwise every resident block is sure of turns, and the host decides which launches overlap.
constexpr bool may_starve_blocks(ProgressModel model) {
  return model != ProgressModel::cuda && model != ProgressModel::fair;
}

/// A step costs no time in the number of threads. A block's start, first step and exit cost some in that of blocks.
class CoveredActors {
 public:
  explicit CoveredActors(const State& state) : state_(state) {}

  /// Must come between any two steps, and before the questions below.
  void update();
  void before_step(Slot slot);

  [[nodiscard]] bool contains(Slot slot) const;

  /// The first at or after `slot`, going round.
  std::optional<Slot> next_from(Slot slot);

  /// Whether the run may go on forever as it is: a thread is proved to spin, and nothing else need ever happen.
  bool starves();

 private:
  void judge_blocks();
  void admit(Slot slot);
  bool has_parked_thread();

  const State& state_;
  std::optional<Guarantees> guarantees_;  ///< Empty when they are out of date.
  unsigned blocks_started_ = 0;
  std::size_t blocks_resident_ = 0;
  std::vector<std::optional<unsigned>> admitted_;  ///< By place: the block whose threads have been let in.

  // Both may hold some that no longer belong, which are dropped as they are met.
  RunnableSet members_;
  std::set<Slot> parked_;
};

}  // namespace gridlock::sim
