// A short cut for kernels in which many threads call `__threadfence`. The orders of such fences are too many to try,
// but each order only rules executions out. So a kernel that is right with `fence.acq_rel` in their place is right as
// it is.
#pragma once

#include <functional>
#include <optional>

#include "sim/exhaust/exhaustive.hpp"
#include "sim/exhaust/world.hpp"

namespace gridlock::sim {

using SearchFunction = std::function<ExhaustiveResult(ThreadAutomata&, const ExhaustiveSettings&)>;

/// Every failure and final memory is run again with the real fences. Empty if one of them then does not come about.
std::optional<ExhaustiveResult> search_with_unordered_fences(const World& start, ThreadAutomata& automata,
                                                             const ExhaustiveSettings& settings,
                                                             const SearchFunction& search);

}  // namespace gridlock::sim
