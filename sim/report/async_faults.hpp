// Faults that come of a copy or wgmma still being in flight.
#pragma once

#include "sim/report/context.hpp"

namespace gridlock::sim {

/// The issue of the work that the fault is about, if it is about any and the history has it.
const Event* issue_behind(const Context& context, const Fault& fault);

/// If that work joins a group: shows the commits and waits that did not cover it, and fits the fix to them.
void explain_pending_group(const Context& context, const Fault& fault, const Event& issue, Finding& finding);

}  // namespace gridlock::sim
