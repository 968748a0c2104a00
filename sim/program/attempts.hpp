// The runs of one program under one set of options and one timeout.
#pragma once

#include <exception>
#include <functional>
#include <optional>

#include "sim/check/deadline.hpp"
#include "sim/program/search.hpp"

namespace gridlock::sim {

struct Attempt {
  SchedulePlace place{};
  JobResult result{};
  std::exception_ptr exception{};
};

class Attempts {
 public:
  /// Throws InputError for a timeout that is not above 0.
  Attempts(const Execution& execute, const Options& its_options, unsigned ranks);

  /// With the time that is left.
  [[nodiscard]] Job job_at(SchedulePlace place) const;

  /// With time of its own, since a failure that cannot be explained is of little use.
  [[nodiscard]] Job job_to_repeat(SchedulePlace place) const;

  /// Any thread may call it. It throws nothing.
  [[nodiscard]] Attempt run(const Job& job) const;

  [[nodiscard]] bool fails(const JobResult& result) const;
  [[nodiscard]] bool ends_search(const Attempt& attempt) const;

  /// As many on each rank as were asked for, if runs as large as the largest so far leave room.
  [[nodiscard]] unsigned workers() const;

  const Options& options;

 private:
  const Execution& execute_;
  Deadline deadline_;
  unsigned ranks_;
};

/// Runs that go side by side, and count in the order in which they were made, however they arrive.
struct OrderedRuns {
  using Run = std::function<Attempt()>;

  std::function<std::optional<Run>()> next;  ///< Empty while there is none. `add` may bring more.
  std::function<bool(Attempt)> add;          ///< False ends it all. It never runs at the same time as `next`.

  void run(unsigned workers) const;
};

/// Adds a run's warnings, assumptions and count of what was suppressed.
void add_remarks(Report& report, const JobResult& result);

}  // namespace gridlock::sim
