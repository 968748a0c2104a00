// Gives each Simulator the private OS thread that its fibers need, and watches over them.
#pragma once

#include <functional>

#include "sim/explore/simulator.hpp"

namespace gridlock::sim {

using SimulatorWork = std::function<void(Simulator& simulator, unsigned job)>;

/// Runs `work` on `jobs` threads, calls `while_waiting` about ten times a second, and rethrows the first job's
/// exception. Past the deadline, a kernel that does not come back by itself is interrupted.
void run_on_simulator_threads(const Subject& subject, unsigned jobs, const Deadline& deadline,
                              const SimulatorWork& work, const std::function<void()>& while_waiting = {});

}  // namespace gridlock::sim
