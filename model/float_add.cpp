#include "model/float_add.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace gridlock::model {
namespace {

/// A 16-bit format: a sign, then exponent and fraction in the other 15 bits.
class HalfFormat {
 public:
  explicit constexpr HalfFormat(int fraction_bits)
      : fraction_bits_(fraction_bits),
        infinity_(kMagnitude >> fraction_bits << fraction_bits),
        least_exponent_(2 - (1 << (14 - fraction_bits))) {}

  // A double has over twice the precision of either format, so rounding twice gives the correctly rounded sum.
  [[nodiscard]] std::uint16_t add(std::uint16_t left, std::uint16_t right) const {
    return encode(decode(left) + decode(right));
  }

 private:
  static constexpr int kSign = 0x8000;
  static constexpr int kMagnitude = 0x7fff;

  [[nodiscard]] double decode(std::uint16_t bits) const {
    const int magnitude = bits & kMagnitude;
    if (magnitude > infinity_) return std::numeric_limits<double>::quiet_NaN();
    // Subnormals share the scale of the first normal binade.
    const int binade = std::max((magnitude >> fraction_bits_) - 1, 0);
    const int significand = magnitude - (binade << fraction_bits_);
    const double value = magnitude == infinity_ ? std::numeric_limits<double>::infinity()
                                                : std::ldexp(significand, binade + least_exponent_ - fraction_bits_);
    return (bits & kSign) != 0 ? -value : value;
  }

  [[nodiscard]] std::uint16_t encode(double value) const {
    if (std::isnan(value)) return kMagnitude;
    const int sign = std::signbit(value) ? kSign : 0;
    if (std::isinf(value)) return static_cast<std::uint16_t>(sign | infinity_);
    const int exponent = value == 0 ? least_exponent_ : std::max(std::ilogb(value), least_exponent_);
    const auto significand = static_cast<int>(std::nearbyint(std::ldexp(std::fabs(value), fraction_bits_ - exponent)));
    const int magnitude = ((exponent - least_exponent_) << fraction_bits_) + significand;
    return static_cast<std::uint16_t>(sign | std::min(magnitude, infinity_));
  }

  int fraction_bits_;
  int infinity_;
  int least_exponent_;
};

float flushed(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

}  // namespace

std::uint16_t add_f16(std::uint16_t left, std::uint16_t right) {
  return HalfFormat(10).add(left, right);
}

std::uint16_t add_bf16(std::uint16_t left, std::uint16_t right) {
  return HalfFormat(7).add(left, right);
}

std::uint32_t add_f32(std::uint32_t left, std::uint32_t right, bool flush_subnormals) {
  constexpr std::uint32_t kCanonicalNan = 0x7fffffff;
  const auto first = std::bit_cast<float>(left);
  const auto second = std::bit_cast<float>(right);
  const float sum = flush_subnormals ? flushed(flushed(first) + flushed(second)) : first + second;
  return std::isnan(sum) ? kCanonicalNan : std::bit_cast<std::uint32_t>(sum);
}

std::uint64_t add_f64(std::uint64_t left, std::uint64_t right) {
  return std::bit_cast<std::uint64_t>(std::bit_cast<double>(left) + std::bit_cast<double>(right));
}

}  // namespace gridlock::model
