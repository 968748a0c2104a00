// A run as the scene that web/main.js draws. Its types are in web/data.d.ts.
#pragma once

#include <vector>

#include "sim/report/context.hpp"

namespace gridlock::sim {

/// `findings` were made with this very context. The first is the one that is drawn.
Picture picture_of(const Context& context, const std::vector<Finding>& findings);

}  // namespace gridlock::sim
