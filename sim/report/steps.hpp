// A run, one line for each thing that happened.
#pragma once

#include <string>
#include <vector>

#include "sim/report/context.hpp"

namespace gridlock::sim {

std::vector<std::string> steps_of(const Context& context);

}  // namespace gridlock::sim
