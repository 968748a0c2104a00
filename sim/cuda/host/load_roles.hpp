// Whether a load of the host polls a flag or reads data, as far as the machine code after it shows.
#pragma once

#include "model/usage.hpp"
#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

model::Role role_of_load(Pointer code);

}  // namespace gridlock::sim::cuda
