// Races that involve a copy, a wgmma, a proxy, a cluster barrier or a dependent launch.
#pragma once

#include <optional>

#include "sim/report/race_cause.hpp"
#include "sim/report/race_chain.hpp"

namespace gridlock::sim {

/// The two are ordered, but in different proxies.
Cause missing_proxy_fence(const Context& context, const Race& race, const RaceSides& sides);

/// Each of these is empty if the race is not of its kind, and may change which side is the earlier.
std::optional<Cause> missing_dependency_wait(const Context& context, RaceSides& sides);
std::optional<Cause> cause_at_cluster_barrier(const Context& context, RaceSides& sides);
std::optional<ChainDiagnosis> diagnose_async(const Context& context, const Race& race, RaceSides& sides);

}  // namespace gridlock::sim
