// A hang as who waits for what.
#pragma once

#include "sim/report/context.hpp"

namespace gridlock::sim {

Finding hang_finding(const Context& context);

}  // namespace gridlock::sim
