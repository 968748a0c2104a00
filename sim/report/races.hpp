// Races as findings.
#pragma once

#include <vector>

#include "sim/report/context.hpp"

namespace gridlock::sim {

/// One finding for each fault: races with the same cause are folded into the first.
std::vector<Finding> race_findings(const Context& context);
std::vector<Finding> race_warnings(const Context& context);

}  // namespace gridlock::sim
