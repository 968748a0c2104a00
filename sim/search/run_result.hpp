// What came of one schedule.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gridlock/report.hpp"
#include "sim/base/key.hpp"
#include "sim/report/deciding_order.hpp"
#include "sim/report/evidence.hpp"
#include "sim/search/run_request.hpp"

namespace gridlock::sim {

constexpr std::string_view kStoppedAtKnownFault =
    "a launch cannot get past a fault that the baseline sets aside, so the rest of that launch was not checked";
constexpr std::string_view kResultsAreNotChecked =
    "the baseline sets aside a failed check of the results, and so any other reason for which that check fails";
constexpr std::string_view kNoLaunchMatches = "no launch matches `--kernel-name`, so nothing was checked";

struct RunCost {
  std::uint64_t launches = 0;  ///< Kernels that started.
  std::uint64_t steps = 0;
  std::uint64_t work = 0;  ///< In the units of the target's Budget. Unlike time, it is the same in every run.
};

/// What happened, as far as the request asked.
struct RunLog {
  Schedule schedule{};
  std::optional<Schedule> followed{};  ///< The part of that which the request's own schedule spelled out.
  std::uint64_t preemptions = 0;
  std::uint64_t operations = 0;
  std::uint64_t stale_accesses = 0;       ///< Counted even if nothing is logged.
  std::uint64_t work = 0;                 ///< As in RunCost, but of the run with its log.
  std::vector<std::string> step_lines{};  ///< If `options.steps`.
  Picture picture{};                      ///< If `options.picture`.
  std::vector<LoggedAccess> strong_accesses{};
};

/// A finding that is ready to show, with the run that repeats it.
struct Explained {
  Finding finding{};
  SchedulePlace place{};
  RunLog log{};
  bool is_shortest = false;
};

/// A schedule under which a launch leaves other results than under schedule 0. The program's own check must see them.
struct Variant {
  Key results{};
  SchedulePlace place{};
  std::optional<Schedule> schedule{};
};

/// What a program's run has found by searching its launches in place.
struct SearchedInPlace {
  bool is_enough = false;  ///< Otherwise some schedules can be reached only by running the whole program again.
  std::uint64_t schedules = 0;
  std::vector<Explained> explained{};
  std::set<std::string> keys{};  ///< Of the symptoms that those account for.
};

/// What helps to explain a failure.
struct FailureClues {
  bool can_be_shrunk = true;           ///< False if each repeat would cost the whole timeout, or a thread.
  bool is_of_results = false;          ///< Only the program's own check, or the invariant, has failed.
  Evidence evidence{};                 ///< If the request `explains`.
  std::optional<Finding> staleness{};  ///< Of the last epoch that had any, unless its own findings show it.

  /// About a copy that gave the host bytes which nothing wrote. It may be why the program then fails.
  std::optional<Finding> unwritten_copy{};
};

/// Literal schedules of one launch, or of several that were searched together.
struct SearchedLaunch {
  std::vector<Schedule> outcomes{};  ///< One for each final memory, or only one that fails. The run followed the first.
  std::vector<Schedule> warned{};
};

/// What the run adds to a proof.
struct ProofProgress {
  /// Nothing in the run could go another way under another schedule, so this one settles the matter.
  bool is_deterministic = false;
  std::optional<std::string> gap{};  ///< The first thing that it did which no proof covers.

  // If the request had a LaunchSearch.
  std::vector<SearchedLaunch> searched{};
  Coverage coverage{};
  std::optional<std::string> why_unproved{};  ///< Although the run came to its end.
  bool out_of_memory = false;
  bool is_shortest = false;
};

struct RunResult {
  std::vector<Symptom> symptoms{};

  /// The symptoms in words. A run may leave that to one that `explains`. Their notes do not quote the source yet.
  std::vector<Finding> findings{};
  std::vector<Finding> warnings{};  ///< Under `deny_warnings` they stay here, and the run stops at them.
  std::vector<std::string> assumptions{};
  std::uint64_t suppressed = 0;  ///< Findings and warnings.
  std::vector<std::string> unchecked{};
  std::vector<Variant> variants{};
  std::optional<SearchedInPlace> in_place{};
  std::optional<Key> results{};  ///< Of a launch that is searched in place: all that it has written.

  std::optional<std::string> inconclusive_reason{};
  std::optional<std::string> bad_input{};  ///< The message of an InputError.
  bool out_of_time = false;
  std::string pending{};        ///< In a program that ran out of time: what was going on, after a comma.
  bool is_unsupported = false;  ///< The reason names something that is missing, so no other schedule would help.

  std::uint64_t order = 0;           ///< A hash of who met whom at each location that synchronizes.
  std::optional<Outcome> outcome{};  ///< Of a C++ kernel. It does not cross to another process.
  RunCost cost{};
  RunLog log{};
  FailureClues clues{};
  ProofProgress proof{};
  std::string captured_launches{};  ///< A program's CapturedLaunches, encoded. The search makes no use of them.

  [[nodiscard]] bool fails() const;

  /// Adds one that no checker has found, unless the baseline has it. So is a warning, if those are denied.
  /// `detail` goes into the fingerprint. Returns whether it was added.
  bool add_finding(Finding finding, const Options& options, std::string_view detail = {});
  void add_warning(Finding warning, const Options& options);

  /// Adds what went wrong in a run, or in an epoch of a program.
  void add_symptoms(const Context& context, const RunRequest& request);

  /// Fills `findings` for those. They say much more if the run has logged its events.
  void put_into_words(const Context& context, const RunRequest& request);
};

}  // namespace gridlock::sim
