#include "model/barrier.hpp"

namespace gridlock::model {

std::optional<Violation> barrier_operand_violation(BarrierOp op, std::uint64_t id, std::uint64_t expected_threads) {
  if (id >= kBarriersPerBlock) return Violation::barrier_id_out_of_range;
  if (expected_threads % kWarpSize != 0) return Violation::barrier_count_invalid;
  if (op == BarrierOp::arrive && expected_threads == 0) return Violation::barrier_count_invalid;
  return std::nullopt;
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
