// A block's sixteen barriers. PTX ISA, "bar, barrier". Arrival is by warp: a warp arrives once all its live lanes have.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "gridlock/detail/opcodes.hpp"
#include "model/geometry.hpp"
#include "model/violation.hpp"

namespace gridlock::model {

constexpr unsigned kBarriersPerBlock = 16;

/// One bit for each warp of a block.
using WarpMask = std::uint32_t;

/// One generation of a barrier. Completion resets it to the default value.
struct Barrier {
  WarpMask arrived = 0;
  unsigned expected_threads = 0;  ///< 0: every live thread of the block.
  bool reduces = false;
  unsigned voters = 0;
  unsigned true_votes = 0;

  bool operator==(const Barrier&) const = default;
};

struct WarpArrival {
  unsigned warp = 0;
  BarrierOp op = BarrierOp::sync;
  unsigned expected_threads = 0;
  unsigned voters = 0;
  unsigned true_votes = 0;
};

[[nodiscard]] std::optional<Violation> barrier_operand_violation(BarrierOp op, std::uint64_t id,
                                                                 std::uint64_t expected_threads);

inline Result<Barrier> arrive(const Barrier& barrier, const WarpArrival& arrival) {
  const bool reduces = arrival.op != BarrierOp::sync && arrival.op != BarrierOp::arrive;
  const WarpMask warp = WarpMask{1} << arrival.warp;
  if ((barrier.arrived & warp) != 0) return Violation::barrier_arrived_twice;
  if (barrier.arrived != 0) {
    if (barrier.expected_threads != arrival.expected_threads) return Violation::barrier_counts_differ;
    if (barrier.reduces != reduces) return Violation::barrier_reduction_mixed;
  }
  return Barrier{.arrived = barrier.arrived | warp,
                 .expected_threads = arrival.expected_threads,
                 .reduces = reduces,
                 .voters = barrier.voters + arrival.voters,
                 .true_votes = barrier.true_votes + arrival.true_votes};
}

/// Without a count, all live warps take part, so an exit can complete a barrier. With one, an exit is no arrival.
[[nodiscard]] inline bool is_complete(const Barrier& barrier, WarpMask live_warps) {
  if (barrier.arrived == 0) return false;
  if (barrier.expected_threads == 0) return (live_warps & ~barrier.arrived) == 0;
  // A warp counts 32, however few lanes it has.
  return std::popcount(barrier.arrived) * kWarpSize == barrier.expected_threads;
}

/// What `op` returns to its thread from a complete barrier.
[[nodiscard]] std::uint32_t barrier_result(const Barrier& barrier, BarrierOp op);

}  // namespace gridlock::model
