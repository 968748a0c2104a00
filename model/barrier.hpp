// A block's sixteen barriers. PTX ISA, "bar, barrier". Arrival is by warp: a warp arrives once all its live lanes have.
#pragma once

#include <cstdint>
#include <optional>

#include "gridlock/detail/opcodes.hpp"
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

Result<Barrier> arrive(Barrier barrier, const WarpArrival& arrival);

/// Without a count, all live warps take part, so an exit can complete a barrier. With one, an exit is no arrival.
[[nodiscard]] bool is_complete(const Barrier& barrier, WarpMask live_warps);

/// What `op` returns to its thread from a complete barrier.
[[nodiscard]] std::uint32_t barrier_result(const Barrier& barrier, BarrierOp op);

}  // namespace gridlock::model
