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

/// The same for any number of jobs, unless time ran out. A failing schedule's index is `Report::schedules` less one.
/// Throws InputError for a result with `bad_input`, and rethrows what `execute` throws.
Report search_program(const Execution& execute, const Options& options);

/// Runs only the schedule in `options.schedule`, as the search ran it at `index`.
Report replay_program(const Execution& execute, const Options& options, std::uint64_t index);

}  // namespace gridlock::sim
