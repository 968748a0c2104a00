// Names for what a kernel can ask of the machine. Their meaning is in model/.
#pragma once

#include <cstdint>

namespace gridlock::model {

/// Narrowest first, so that scopes compare by inclusion.
enum class Scope : std::uint8_t { block, cluster, device, system };

/// `seq_cst` occurs on fences only.
enum class Order : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };

enum class AtomicOp : std::uint8_t { add, min, max, inc, dec, bit_and, bit_or, bit_xor, exchange, compare_and_swap };

enum class ValueType : std::uint8_t { u16, u32, s32, u64, s64, f16, f16x2, bf16, bf16x2, f32, f64 };

enum class BarrierOp : std::uint8_t { sync, arrive, count, all, any };

enum class CollectiveOp : std::uint8_t {
  sync,
  shuffle_index,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  ballot,
  all,
  any,
  uniform,
  match_any,
  match_all,
  reduce_add,
  reduce_min,
  reduce_max,
  reduce_and,
  reduce_or,
  reduce_xor,
  converge,  ///< The lanes of an `.aligned` instruction gather. It orders nothing, and gives each the mask of all.
};

enum class MbarrierOp : std::uint8_t {
  init,
  inval,
  arrive,
  arrive_no_complete,
  arrive_drop,
  arrive_drop_no_complete,
  arrive_expect_tx,
  arrive_drop_expect_tx,
  expect_tx,
  complete_tx,
  test_wait,
  test_wait_parity,
  try_wait,
  try_wait_parity,
};

enum class CopyKind : std::uint8_t {
  element,  ///< `cp.async`
  bulk,
  tensor,
  store,  ///< `st.async` and `red.async`
};

/// Each kind has its own queue of groups.
enum class GroupKind : std::uint8_t { cp_async, bulk, wgmma };

}  // namespace gridlock::model
