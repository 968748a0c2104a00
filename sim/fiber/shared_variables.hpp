// The `GL_SHARED` declarations of the whole process. Each is registered once, as a static variable is initialised.
#pragma once

#include <optional>

#include "sim/engine/front_end.hpp"

namespace gridlock::sim {

RegionId register_shared_variable(Variable variable);
std::optional<Variable> find_shared_variable(RegionId region);

}  // namespace gridlock::sim
