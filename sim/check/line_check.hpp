// Judges a whole warp's weak access against the history of one line. It only ever proves that there is no race; what it
// cannot prove goes to WordCheck, lane by lane.
#pragma once

#include <vector>

#include "sim/check/shadow.hpp"

namespace gridlock::sim {

/// For each block, by its number: 0, or one more than the index of its launch if it has exited in silence.
using SilentBlocks = std::vector<std::uint32_t>;

/// The share of `access` that falls in the line of `lane`'s address.
LineRecord record_for_line_of(const WarpAccess& access, unsigned lane);

/// Adds the record, unless it may race. `common` is known to each of its lanes.
bool admit(ShadowLine& line, const LineRecord& record, const WarpAccess& access, const ClockTree& common,
           const SilentBlocks& silent);

/// Turns the line's records into those of its words, for good.
void split_into_words(ShadowSpace& space, ShadowLine& line, Topology topology);

}  // namespace gridlock::sim
