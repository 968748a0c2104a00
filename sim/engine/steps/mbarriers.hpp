// mbarrier objects. To the race check, `init` and `inval` are weak writes of the word and the rest are strong accesses,
// so an operation that is not ordered after `init` is a race. The word holds the parity, so waiters can park on it.
#pragma once

#include "sim/engine/steps/step_context.hpp"

namespace gridlock::sim::engine {

std::optional<Bytes> locate_mbarrier(StepContext& step, const Lane& lane, Address address);
MbarrierState* live_mbarrier(StepContext& step, const Lane& lane, const Bytes& word, AccessKind kind);

/// Before a write to shared memory. An mbarrier there that was never used becomes data, and any later use is a fault.
void give_up_spare_mbarriers(StepContext& step, const Lane& lane, SiteId site, const Bytes& target);

bool require_own_mbarrier(StepContext& step, const Lane& lane, const Bytes& word);
void announce_mbarrier(StepContext& step, const Lane& lane, const Bytes& word, AccessKind kind);
void perform(StepContext& step, const Lane& lane, op::Mbarrier instruction);
bool set_counts(StepContext& step, const Bytes& word, MbarrierState& mbarrier, const model::Mbarrier& counts);

}  // namespace gridlock::sim::engine
