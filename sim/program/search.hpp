// Samples the schedules of a whole program until one fails, or one settles the matter.
#pragma once

#include <cstdint>
#include <functional>

#include "gridlock/options.hpp"
#include "gridlock/report.hpp"
#include "sim/runtime/job.hpp"

namespace gridlock::sim {

/// Runs one schedule from the start. Its first call comes alone; later ones may come from several threads at once.
using Execution = std::function<JobResult(const Job&)>;

/// With the seed and the strategy, this repeats a schedule even if a crash left no log of it.
struct SchedulePlace {
  std::uint64_t index = 0;
  std::uint64_t expected_steps = 0;
};

struct ProgramReport : Report {
  SchedulePlace place{};  ///< Of the schedule that failed.
};

/// The same for any number of jobs, unless time ran out. `execute` spreads its runs over so many `ranks`.
/// Throws InputError for a result with `bad_input`, and rethrows what `execute` throws.
ProgramReport search_program(const Execution& execute, const Options& options, unsigned ranks = 1);

/// Runs only the schedule at `place`. It follows `options.schedule`, if that is set.
ProgramReport replay_program(const Execution& execute, const Options& options, SchedulePlace place);

}  // namespace gridlock::sim
