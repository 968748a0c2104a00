// A race in which a thread of the host takes part.
#pragma once

#include <optional>

#include "sim/report/race_cause.hpp"

namespace gridlock::sim {

bool has_host_side(const Context& context, const Race& race);

/// Empty if neither side is the host's.
std::optional<Cause> cause_with_host(const Context& context, const Race& race, const RaceSides& sides);

}  // namespace gridlock::sim
