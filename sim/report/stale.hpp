// Explains the accesses of a run that met a store which was not the newest.
#pragma once

#include <optional>
#include <string>

#include "sim/report/context.hpp"

namespace gridlock::sim {

/// What makes the event stale, such as "stale: block 0, thread 0 has stored 42 there, 1 store later". Else empty.
std::string staleness_of(const Context& context, const Event& event);

/// Their roles, why they are allowed, and what would forbid them. It needs the run's events, and is no finding by
/// itself.
std::optional<Finding> stale_accesses_of(const Context& context);

/// Adds that to a failure that came after them, in the kernel or on the host.
void add_stale_accesses(Finding& failure, const Finding& stale);

}  // namespace gridlock::sim
