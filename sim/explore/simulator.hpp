// Runs whole schedules of one subject.
#pragma once

#include <cstdint>
#include <functional>

#include "sim/check/run.hpp"
#include "sim/check/subject.hpp"
#include "sim/explore/scheduler.hpp"
#include "sim/fiber/fiber_front_end.hpp"

namespace gridlock::sim {

enum class Logging : std::uint8_t { nothing, choices, events };

/// Asked every few hundred steps. True ends the run as out of time.
using StopCondition = std::function<bool()>;

/// It needs an OS thread of its own: see SimulatorThreads.
class Simulator {
 public:
  explicit Simulator(const Subject& subject);

  /// Rethrows what the kernel or the invariant throws.
  Run run(Scheduler& scheduler, Logging logging, const StopCondition& should_stop);

  [[nodiscard]] const Subject& subject() const { return subject_; }
  [[nodiscard]] const FiberFrontEnd& front_end() const { return front_end_; }

 private:
  Run run_once(Scheduler& scheduler, Logging logging, const StopCondition& should_stop,
               std::uint64_t static_shared_bytes);

  const Subject& subject_;
  FiberFrontEnd front_end_;
};

Outcome outcome_of(const Subject& subject, const State& state);

}  // namespace gridlock::sim
