// Why a phase of an mbarrier never completes.
#pragma once

#include "sim/report/waits.hpp"

namespace gridlock::sim {

/// Fills in a Wait whose example is parked on an mbarrier.
void read_mbarrier_wait(const Context& context, Wait& wait);

}  // namespace gridlock::sim
