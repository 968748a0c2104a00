// A hang as boxes, and arrows from those that wait to those that they wait for.
#pragma once

#include "sim/report/context.hpp"
#include "sim/report/json.hpp"

namespace gridlock::sim {

Json wait_graph_of(const Context& context, const Finding& hang);

}  // namespace gridlock::sim
