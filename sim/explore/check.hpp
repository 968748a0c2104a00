// `check`, for a caller that has other processes to help it.
#pragma once

#include "gridlock/report.hpp"
#include "sim/explore/search.hpp"

namespace gridlock::sim {

Report check_subject(const Subject& subject, const Helpers& helpers);

}  // namespace gridlock::sim
