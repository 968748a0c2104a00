// Makes a failing schedule as simple as it can: fewest preemptions first, then fewest turns.
#pragma once

#include "sim/explore/simulator.hpp"

namespace gridlock::sim {

/// `failure` was run with its choices logged. The result is exact, and fails in all the ways that `failure` did.
/// The search is greedy and has a budget of steps, so the result is a local minimum.
Schedule shrink(Simulator& simulator, const Run& failure, const StopCondition& should_stop);

}  // namespace gridlock::sim
