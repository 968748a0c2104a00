// The exhaustive search of a whole program. The host's code cannot be saved and restored, so the program starts again
// for each outcome of each launch, and follows the schedules that lead there.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

#include "sim/program/attempts.hpp"

namespace gridlock::sim {

class BranchSearch {
 public:
  struct Result {
    Report remarks{};  ///< Warnings and assumptions, and why it is no proof if it is none.
    Coverage coverage{};
    std::optional<Attempt> failure{};
    Schedule failing_schedule{};  ///< Literal.
  };

  /// Its runs are numbered from `first_index`. With `max_states` it gives up after so many, or after a few runs.
  BranchSearch(const Attempts& attempts, std::uint64_t first_index, std::optional<std::uint64_t> max_states)
      : attempts_(attempts), next_index_(first_index), max_states_(max_states) {}

  /// The same for any number of jobs, unless time ran out. Rethrows what a run throws.
  Result run();

  /// Any thread may ask, at any time.
  [[nodiscard]] Coverage coverage() const;

 private:
  /// The schedule of some searched launches, after those of the launches before.
  struct Path {
    std::shared_ptr<const Path> before;
    Schedule schedule;
  };

  struct Branch {
    std::shared_ptr<const Path> path{};
    bool only_explains = false;  ///< It leads to a warning, and nothing after it is searched.
  };

  static Schedule schedule_of(const Path* path);
  std::optional<OrderedRuns::Run> next();
  Attempt run_branch(const Branch& branch, std::uint64_t index, unsigned sharers);
  bool add(Attempt attempt);
  std::shared_ptr<const Path> add_branches(std::shared_ptr<const Path> path, std::vector<SearchedLaunch> launches);
  void queue(Branch branch);
  [[nodiscard]] std::optional<std::string> reason_to_end(const Attempt& attempt) const;

  const Attempts& attempts_;
  std::uint64_t next_index_;
  std::optional<std::uint64_t> max_states_;
  unsigned workers_ = 1;
  std::deque<Branch> waiting_{1};
  std::deque<Branch> started_;  ///< In the order of their runs.
  std::uint64_t waiting_bytes_ = 0;
  std::uint64_t runs_ = 0;
  std::exception_ptr exception_;
  std::atomic<bool> is_over_ = false;
  std::shared_mutex memory_;  ///< Held alone by a run that takes the whole budget.

  mutable std::mutex coverage_mutex_;
  std::map<std::uint64_t, Coverage> in_progress_;  ///< By index.
  Result result_;
};

}  // namespace gridlock::sim
