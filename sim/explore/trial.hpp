// What the shrinker needs to know of one run.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "gridlock/schedule.hpp"

namespace gridlock::sim {

struct Run;

/// What went wrong, apart from which threads it struck. Only equality means anything.
using Symptoms = std::set<std::string>;

struct Trial {
  Symptoms symptoms{};
  Schedule followed{};  ///< Exact: `Replay::followed`, or a run's log.

  // As in History.
  std::uint64_t preemptions = 0;
  std::uint64_t stale_accesses = 0;
  std::uint64_t operations = 0;

  std::uint64_t work = 0;  ///< In the units of the budget. It must be the same each time.
};

/// `run` had its choices logged. Its work is counted in steps and plain accesses, and is endless if time ran out.
Trial trial_of(const Run& run, Schedule followed, bool with_warnings);

}  // namespace gridlock::sim
