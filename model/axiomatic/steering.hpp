// Which registers and locations can have a say in where a thread jumps, or in whether a `cas` writes.
#pragma once

#include <vector>

#include "model/axiomatic/program.hpp"

namespace gridlock::axiomatic {

/// The values of all the others make no difference to whether a program ends.
struct Steering {
  std::vector<std::vector<bool>> registers{};  ///< As `Outcome::registers`.
  std::vector<bool> locations{};
};

Steering steering_of(const Program& program);

}  // namespace gridlock::axiomatic
