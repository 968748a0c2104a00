// Outcomes as a litmus test's condition would name them.
#pragma once

#include <string>

#include "model/axiomatic/program.hpp"

namespace gridlock::litmus {

/// Such as "P0:r0=1 P1:r0=0 x=1".
std::string outcome_text(const axiomatic::Program& program, const axiomatic::Outcome& outcome);

}  // namespace gridlock::litmus
