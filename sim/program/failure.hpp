// From a schedule that failed to the report of it.
#pragma once

#include <optional>

#include "sim/program/attempts.hpp"

namespace gridlock::sim {

struct Failure {
  Attempt attempt{};
  std::optional<Schedule> schedule{};  ///< Without one, the attempt's place repeats it.
};

/// Gives it a simpler schedule that fails in the same ways, if a few seconds' work finds one.
void shrink_failure(const Attempts& attempts, Failure& failure, bool keeps_length);

/// Runs it again with its log and its focus, and fills in the findings and all that describes one run.
void explain_failure(const Attempts& attempts, Failure failure, ProgramReport& report);

}  // namespace gridlock::sim
