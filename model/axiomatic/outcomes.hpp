// The outcomes that the PTX memory model allows a litmus test.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "model/axiomatic/program.hpp"

namespace gridlock::axiomatic {

enum class Executions : std::uint8_t {
  all,
  without_load_buffering,  ///< Program order, reads-from and Fence-SC order together are acyclic.
  sequentially_consistent,
};

struct Settings {
  Executions executions = Executions::all;
  unsigned loop_bound = 2;              ///< How often a thread may take each jump that goes backwards.
  std::function<bool()> should_stop{};  ///< Asked often. True gives up.
};

struct Allowed {
  std::set<Outcome> outcomes{};  ///< Of the executions in which every thread finishes.
  bool has_race = false;         ///< In one of those executions.

  /// Why the search ended early. Then there may be more outcomes, and a race.
  std::optional<std::string> unfinished{};
};

Allowed allowed_outcomes(const Program& program, const Settings& settings = {});

}  // namespace gridlock::axiomatic
