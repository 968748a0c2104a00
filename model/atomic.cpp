#include "model/atomic.hpp"

#include "model/float_add.hpp"

namespace gridlock::model {
namespace {

using HalfAdd = std::uint16_t (*)(std::uint16_t, std::uint16_t);

std::uint64_t add_pairs(HalfAdd add_half, std::uint64_t left, std::uint64_t right) {
  const std::uint64_t low = add_half(static_cast<std::uint16_t>(left), static_cast<std::uint16_t>(right));
  const std::uint64_t high = add_half(static_cast<std::uint16_t>(left >> 16), static_cast<std::uint16_t>(right >> 16));
  return high << 16 | low;
}

std::uint64_t sum(ValueType type, Space space, std::uint64_t left, std::uint64_t right) {
  switch (type) {
    case ValueType::f16:
    case ValueType::f16x2: return add_pairs(add_f16, left, right);
    case ValueType::bf16:
    case ValueType::bf16x2: return add_pairs(add_bf16, left, right);
    case ValueType::f32:
      return add_f32(static_cast<std::uint32_t>(left), static_cast<std::uint32_t>(right), space == Space::global);
    case ValueType::f64: return add_f64(left, right);
    default: return (left + right) & (~std::uint64_t{0} >> (64 - 8 * size_of(type)));
  }
}

}  // namespace

bool is_less(ValueType type, std::uint64_t left, std::uint64_t right) {
  if (type == ValueType::s32) return static_cast<std::int32_t>(left) < static_cast<std::int32_t>(right);
  if (type == ValueType::s64) return static_cast<std::int64_t>(left) < static_cast<std::int64_t>(right);
  return left < right;
}

std::optional<std::uint64_t> updated_value(const AtomicUpdate& update, std::uint64_t old) {
  const std::uint64_t operand = update.operand;
  switch (update.op) {
    case AtomicOp::add: return sum(update.type, update.space, old, operand);
    case AtomicOp::min: return is_less(update.type, operand, old) ? operand : old;
    case AtomicOp::max: return is_less(update.type, old, operand) ? operand : old;
    // Neither is a modulo: from above the operand, inc jumps to 0 and dec to the operand.
    case AtomicOp::inc: return old >= operand ? 0 : old + 1;
    case AtomicOp::dec: return old == 0 || old > operand ? operand : old - 1;
    case AtomicOp::bit_and: return old & operand;
    case AtomicOp::bit_or: return old | operand;
    case AtomicOp::bit_xor: return old ^ operand;
    case AtomicOp::exchange: return operand;
    case AtomicOp::compare_and_swap: return old == update.expected ? std::optional(operand) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace gridlock::model
