// Explains a race by the chain that nearly ordered it, and the links in it that are broken.
#pragma once

#include <optional>

#include "sim/report/race_sides.hpp"
#include "sim/report/route.hpp"

namespace gridlock::sim {

struct ChainDiagnosis {
  Finding finding;
  SiteId culprit = 0;  ///< Races with one code and one culprit are one fault.
};

/// From the earlier access to the later one's thread.
std::optional<Route> route_between(const Context& context, const RaceSides& sides);

/// Empty if no link of it is broken.
std::optional<ChainDiagnosis> diagnose_by_route(const Context& context, const RaceSides& sides, Finding heading,
                                                const Route& route);

/// With a route that only comes near, if need be. Empty if no chain leads from one side to the other.
std::optional<ChainDiagnosis> diagnose_by_chain(const Context& context, const RaceSides& sides, Finding heading);

}  // namespace gridlock::sim
