// Warp collectives. PTX ISA, "shfl.sync", "vote.sync", "match.sync", "redux.sync" and "bar.warp.sync".
#pragma once

#include <array>
#include <cstdint>

#include "gridlock/detail/opcodes.hpp"
#include "model/geometry.hpp"
#include "model/violation.hpp"

namespace gridlock::model {

using LaneValues = std::array<std::uint64_t, kWarpSize>;

constexpr bool is_shuffle(CollectiveOp op) {
  return op >= CollectiveOp::shuffle_index && op <= CollectiveOp::shuffle_xor;
}

/// Of the collectives, only `__syncwarp` orders memory.
constexpr bool orders_memory(CollectiveOp op) {
  return op == CollectiveOp::sync;
}

/// Exited lanes, and those that a partial warp lacks, are not awaited.
constexpr LaneMask awaited_lanes(LaneMask named, LaneMask live) {
  return named & live;
}

/// PTX's operand `c` for CUDA's `width`, which must be a power of two up to 32.
Result<std::uint32_t> shuffle_control(CollectiveOp op, int width);

struct ShuffleSource {
  unsigned lane = 0;
  bool in_range = false;  ///< If not, `lane` is the caller, which keeps its own value.

  bool operator==(const ShuffleSource&) const = default;
};

/// `selector` and `control` are PTX's operands `b` and `c`.
[[nodiscard]] ShuffleSource shuffle_source(CollectiveOp op, unsigned lane, std::uint32_t selector,
                                           std::uint32_t control);

/// What `lane` gets from a vote, match or reduction over `members`. Only `match_any` differs between lanes.
[[nodiscard]] std::uint64_t combine(CollectiveOp op, ValueType type, LaneMask members, const LaneValues& values,
                                    unsigned lane);

}  // namespace gridlock::model
