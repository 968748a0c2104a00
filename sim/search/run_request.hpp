// Asks a Target for one schedule.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "gridlock/options.hpp"
#include "gridlock/report.hpp"
#include "sim/engine/edit.hpp"
#include "sim/report/symptom.hpp"

namespace gridlock::sim {

/// With the seed and the strategy, this repeats a schedule even if a crash left no log of it.
struct SchedulePlace {
  std::uint64_t index = 0;           ///< In a program it also decides when blocks start, so a replay keeps it.
  std::uint64_t expected_steps = 0;  ///< How many steps schedule 0 took.

  std::optional<std::uint64_t> first_epoch{};  ///< A program's epochs before this one run as in schedule 0.
  std::optional<std::uint64_t> last_epoch{};   ///< The run ends after this one.
};

/// Asks a program's run to search each launch where it stands, from a snapshot. The fields are those of Options.
struct SearchInPlace {
  std::optional<std::uint64_t> schedules{};
  unsigned jobs = 0;
  bool shrink = true;
  bool tries_fixes = true;
  bool is_the_only_run = false;  ///< No second run can explain what this one finds.
};

/// Asks for an exhaustive search of each launch that synchronizes, from where the request's literal schedule ends.
struct LaunchSearch {
  std::optional<std::uint64_t> max_states{};
};

struct RunRequest {
  /// Not used: schedules, invariant, jobs, stack_bytes, shrink and the callbacks that show progress.
  /// The timeout is the time that this one schedule may take.
  Options options{};
  SchedulePlace place{};
  bool logs_schedule = false;  ///< Fill the schedules and counts of `RunResult::log`.
  bool wants_outcome = false;
  bool explains = false;  ///< It repeats a failure for the report.
  bool explains_staleness = false;
  std::optional<Focus> focus{};
  std::optional<LaunchSearch> search{};
  std::optional<SearchInPlace> in_place{};
  std::vector<Edit> edits{};
  std::string first_fingerprint{};  ///< Of the finding to put first, and so to draw.
  bool logs_order = false;          ///< Fill `RunLog::strong_accesses`.
  bool captures_launches = false;   ///< Fill `RunResult::captured_launches`.

  // The rest does not cross to another process.

  unsigned worker = 0;  ///< The one that asks.

  /// True once an earlier schedule has ended the search. A target may then cut the run short.
  std::function<bool()> is_unwanted{};

  /// Told often how far `search` has come. True: the run is no longer wanted.
  std::function<bool(const Coverage&)> watch{};
};

}  // namespace gridlock::sim
