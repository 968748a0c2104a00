#include "model/float_add.hpp"

#include "model/float_real.hpp"

namespace gridlock::model {
namespace {

std::uint64_t rounded_sum(const FloatFormat& format, std::uint64_t left, std::uint64_t right) {
  const Real total = sum(decode(format, left), decode(format, right), Rounding::nearest_even);
  return total.kind == Real::Kind::nan ? nan_from(format, left, right) : encode(format, total, Rounding::nearest_even);
}

}  // namespace

std::uint16_t add_f16(std::uint16_t left, std::uint16_t right) {
  return static_cast<std::uint16_t>(rounded_sum(kF16, left, right));
}

std::uint16_t add_bf16(std::uint16_t left, std::uint16_t right) {
  return static_cast<std::uint16_t>(rounded_sum(kBf16, left, right));
}

std::uint32_t add_f32(std::uint32_t left, std::uint32_t right, bool flush_subnormals) {
  if (!flush_subnormals) return static_cast<std::uint32_t>(rounded_sum(kF32, left, right));
  return static_cast<std::uint32_t>(kF32.flushed(rounded_sum(kF32, kF32.flushed(left), kF32.flushed(right))));
}

std::uint64_t add_f64(std::uint64_t left, std::uint64_t right) {
  return rounded_sum(kF64, left, right);
}

}  // namespace gridlock::model
