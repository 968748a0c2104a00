// The CUDA processes that descend from a checked program or command, during one run of it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/deadline.hpp"
#include "sim/os/orphans.hpp"
#include "sim/program/descendant_channel.hpp"

namespace gridlock::sim {

/// No other run may go on beside it, since it takes every orphan for its own. At its end it kills them.
class Descendants {
 public:
  /// Each of them gets `request`.
  explicit Descendants(const RunRequest& request) : channel_(request) {}

  [[nodiscard]] const DescendantChannel& channel() const { return channel_; }

  /// For `Process::waits_for_others`. A process that has used no device gets only a few seconds to end or to begin.
  bool are_worth_waiting_for();

  /// Why the run is inconclusive, if the last answer to that left one running.
  [[nodiscard]] std::optional<std::string> doubt_about_leftovers() const;

 private:
  DescendantChannel channel_;
  OrphanSweep orphans_;
  std::optional<Deadline> patience_;
  std::optional<std::string> leftover_;
};

/// "`./test --small`", or "a fork of" that. `program` is the checked program's file, whose name may be the cache's.
std::string name_of(const Descendant& process, const std::string& program = {});

/// Settles what became of each, and puts the process's name into its findings, warnings and reasons.
void judge_descendants(std::vector<DescendantResult>& all, const Options& options, const std::string& program = {});

/// Adds a judged result to `whole`. If that was searched in place, the findings need no second run to explain them.
void add_descendant(RunResult& whole, const RunResult& part);

}  // namespace gridlock::sim
