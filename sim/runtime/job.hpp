// One schedule of a whole program: what to run, and what came of it. Both cross from one process to another.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gridlock/options.hpp"
#include "gridlock/report.hpp"

namespace gridlock::sim {

/// Where a run went wrong. A second run that knows it records only what the explanation needs.
struct Focus {
  std::uint64_t epoch = 0;
  std::vector<std::uint32_t> sites{};
};

struct Job {
  /// Not used: schedules, invariant, jobs, stack_bytes, shrink, exhaustive and the callbacks.
  /// The timeout is the time that this one schedule may take.
  Options options{};
  std::uint64_t index = 0;           ///< Of the schedule. It also decides when blocks start, so a replay keeps it.
  std::uint64_t expected_steps = 0;  ///< `JobResult::steps` of schedule 0.
  bool logs_schedule = false;        ///< Fill `JobResult::schedule` and `preemptions`.
  std::optional<Focus> focus{};
};

struct JobResult {
  std::vector<Finding> findings{};  ///< Their notes do not quote the source yet.
  std::vector<Finding> warnings{};  ///< Under `deny_warnings` they stay here, and the run stops at them.
  std::vector<std::string> assumptions{};
  std::optional<std::string> inconclusive_reason{};
  std::optional<std::string> bad_input{};  ///< The message of an InputError.
  bool out_of_time = false;
  bool is_unsupported = false;  ///< The reason names something that is missing, so no other schedule would help.

  std::uint64_t launches = 0;  ///< Kernels that started.
  std::uint64_t steps = 0;
  std::uint64_t work = 0;        ///< A measure of the run's cost that does not vary. A million is about 0.1 s.
  std::uint64_t suppressed = 0;  ///< Findings and warnings.

  /// Nothing in the run could go another way under another schedule, so this one settles the matter.
  bool is_deterministic = false;
  bool trusts_host = false;  ///< The host could go wrong with memory, unseen. So the run proves nothing.

  std::optional<Focus> focus{};  ///< Set if running again with it would explain the findings better.
  Schedule schedule{};
  std::uint64_t preemptions = 0;
  std::vector<std::string> step_lines{};  ///< If `options.steps`.
};

}  // namespace gridlock::sim
