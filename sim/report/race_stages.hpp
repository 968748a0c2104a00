// Buffers that copies fill again and again: which fill a reader meant, and why its stage was not safe to reuse.
#pragma once

#include "sim/report/race_cause.hpp"

namespace gridlock::sim {

/// A schedule may run a reader before the copy that it meant to follow, or after the one that should have waited for
/// it. This says whether the sides are the wrong way round.
bool is_meant_in_reverse(const Context& context, const RaceSides& sides);

/// The later side is a copy over bytes that `user` is done with at tick `done`.
Cause reused_stage(const Context& context, const RaceSides& sides, ActorId user, Tick done);

}  // namespace gridlock::sim
