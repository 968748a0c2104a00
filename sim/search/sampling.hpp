// Tries schedules, side by side, until the plan is done, or under `fail_fast` until one fails.
#pragma once

#include <map>
#include <optional>

#include "sim/search/attempts.hpp"

namespace gridlock::sim {

/// It speaks only of the schedules up to the lowest that ended the search, so it is the same for any number of workers.
struct Sample {
  SearchReport report{};  ///< Without findings or a verdict.
  std::vector<Failure> failures{};
  std::map<std::string, std::set<std::string>> fingerprints{};  ///< Of every symptom, by its key.
  bool is_searched_in_place = false;
  bool gave_up = false;  ///< Time ran out, or something is not supported.
  std::uint64_t first_steps = 0;
  bool has_first_failed = false;

  /// Keeps a Failure for each epoch in which it has symptoms that are new.
  void add_failures(const Attempt& attempt, const std::optional<Schedule>& schedule);
};

/// With `only`, it runs that one schedule. Rethrows what a run throws, if no earlier schedule failed.
Sample sample_schedules(const Attempts& attempts, std::optional<SchedulePlace> only);

/// Fills `findings` from `explained`, and from the warnings if those are denied, and describes the first one's run.
void list_findings(SearchReport& report, const Options& options);

/// Moves into the report all that describes this one run.
void describe_run(RunLog log, Report& report);

}  // namespace gridlock::sim
