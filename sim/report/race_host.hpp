// A race in which a thread of the host takes part.
#pragma once

#include <optional>

#include "sim/report/race_cause.hpp"

namespace gridlock::sim {

bool has_host_side(const Context& context, const Race& race);

/// Work may run long after it was queued, but it is the host's access that has to wait, unless the kernel polls for it.
void put_host_after_its_work(const Context& context, RaceSides& sides);

/// Empty if neither side is the host's.
std::optional<Cause> cause_with_host(const Context& context, const Race& race, const RaceSides& sides);

}  // namespace gridlock::sim
