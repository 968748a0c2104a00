#include "model/barrier.hpp"

#include <bit>

#include "model/geometry.hpp"

namespace gridlock::model {

std::optional<Violation> barrier_operand_violation(BarrierOp op, std::uint64_t id, std::uint64_t expected_threads) {
  if (id >= kBarriersPerBlock) return Violation::barrier_id_out_of_range;
  if (expected_threads % kWarpSize != 0) return Violation::barrier_count_invalid;
  if (op == BarrierOp::arrive && expected_threads == 0) return Violation::barrier_count_invalid;
  return std::nullopt;
}

Result<Barrier> arrive(Barrier barrier, const WarpArrival& arrival) {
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

bool is_complete(const Barrier& barrier, WarpMask live_warps) {
  if (barrier.arrived == 0) return false;
  if (barrier.expected_threads == 0) return (live_warps & ~barrier.arrived) == 0;
  // A warp counts 32, however few lanes it has.
  return std::popcount(barrier.arrived) * kWarpSize == barrier.expected_threads;
}

std::uint32_t barrier_result(const Barrier& barrier, BarrierOp op) {
  switch (op) {
    case BarrierOp::count: return barrier.true_votes;
    case BarrierOp::all: return barrier.true_votes == barrier.voters ? 1 : 0;
    case BarrierOp::any: return barrier.true_votes != 0 ? 1 : 0;
    default: return 0;
  }
}

}  // namespace gridlock::model
