// Spreads the schedules of a kernel, or the runs of a program, over the ranks.
#pragma once

#include <functional>
#include <string>

#include "sim/explore/search.hpp"
#include "sim/program/search.hpp"
#include "sim/ranks/ranks.hpp"

namespace gridlock::sim {

/// Equal for two processes only if their schedules of one `program` are.
std::string task_of(const Options& options, const std::string& program);

// A kernel: the leader's side, and the others'.
Helpers helpers_among(Ranks& ranks);
Ranks::Answerer stretch_answerer(const Subject& subject);

/// A program, and what its later runs need to know of the first.
struct SpreadProgram {
  Execution execute;
  std::function<std::string()> briefing = [] { return std::string(); };
  std::function<void(const std::string& briefing)> follow = [](const std::string& /*briefing*/) {};
};

// The leader's side, and the others'. A run that has no other beside it stays with the leader.
Execution execution_among(Ranks& ranks, const SpreadProgram& program);
Ranks::Answerer run_answerer(const SpreadProgram& program);

}  // namespace gridlock::sim
