// Explains a race by the chain that nearly ordered it, and the links in it that are broken.
#pragma once

#include <optional>

#include "sim/report/race_sides.hpp"

namespace gridlock::sim {

struct ChainDiagnosis {
  Finding finding;
  SiteId culprit = 0;  ///< Races with one code and one culprit are one fault.
};

/// Empty if no chain leads from one side to the other.
std::optional<ChainDiagnosis> diagnose_by_chain(const Context& context, const RaceSides& sides, Finding heading);

}  // namespace gridlock::sim
