// What ends a run when it reaches something that the simulator lacks.
#pragma once

#include <stdexcept>

namespace gridlock::ptx {

/// The message names what is missing.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gridlock::ptx
