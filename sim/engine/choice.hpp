// The one interface through which a run's nondeterminism is settled.
#pragma once

#include <cstdint>

#include "sim/engine/ids.hpp"

namespace gridlock::sim {

struct State;

/// Choices within a step. Alternative 0 is always the ordinary one.
enum class Choice : std::uint8_t {
  poll_fails,      ///< 1: a `try_wait` returns false although its phase is over.
  lane_split,      ///< 1: an `__activemask` does not wait for lanes that are still on their way.
  store_position,  ///< Where a store enters its location's history. Only the newest is kept, so it is never asked.
  run_apart,       ///< 1: lanes go on without waiting for the rest of their warp.
};

/// One step can make two choices, so a turn of a schedule keeps `run_apart` in a bit of its own.
constexpr unsigned shift_in_turn(Choice kind) {
  return kind == Choice::run_apart ? 1 : 0;
}

class Chooser {
 public:
  virtual ~Chooser() = default;

  /// Which thread steps, or which copy lands: one of `state.runnable`, which is not empty, or a parked thread.
  virtual Slot next_actor(const State& state) = 0;

  /// A number below `alternatives`.
  virtual unsigned choose(Choice kind, unsigned alternatives) = 0;
};

}  // namespace gridlock::sim
