#include "model/float_real.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace gridlock::model {
namespace {

constexpr Real kNotANumber{.kind = Real::Kind::nan};

bool is_nan(const Real& value) {
  return value.kind == Real::Kind::nan;
}

bool is_infinite(const Real& value) {
  return value.kind == Real::Kind::infinite;
}

bool is_zero(const Real& value) {
  return value.kind == Real::Kind::finite && value.significand == 0;
}

int width_of(Uint128 number) {
  const auto high = static_cast<std::uint64_t>(number >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<std::uint64_t>(number));
}

/// The same number, with a significand of `width` bits, which is no fewer than it has.
Real widened(Real value, int width) {
  const int shift = width - width_of(value.significand);
  value.significand <<= shift;
  value.exponent -= shift;
  return value;
}

/// The lowest bit is set if any that was lost was set.
Uint128 shift_right_sticky(Uint128 number, int shift) {
  if (shift >= 128) return number != 0 ? 1 : 0;
  const Uint128 kept = number >> shift;
  return kept | (kept << shift != number ? 1 : 0);
}

bool points_away_from_zero(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::down : Rounding::up);
}

/// The magnitude as a whole number of 2^`unit`, which must fit in 62 bits.
std::uint64_t in_units(const Real& value, int unit, Rounding rounding) {
  const int shift = unit - 2 - value.exponent;
  const auto quarters = static_cast<std::uint64_t>(shift <= 0 ? value.significand << -shift
                                                              : shift_right_sticky(value.significand, shift));
  if (rounding == Rounding::nearest_even) return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
  if (rounding == Rounding::nearest_away) return (quarters + 2) >> 2;
  return (quarters + (points_away_from_zero(rounding, value.negative) ? 3 : 0)) >> 2;
}

}  // namespace

Real decode(const FloatFormat& format, std::uint64_t bits) {
  if (format.is_nan(bits)) return kNotANumber;
  const bool negative = format.is_negative(bits);
  if (!format.is_finite(bits)) return {.kind = Real::Kind::infinite, .negative = negative};
  // Subnormals share the scale of the first normal binade.
  const std::uint64_t magnitude = format.magnitude(bits);
  const int binade = std::max(static_cast<int>(magnitude >> format.fraction_bits()) - 1, 0);
  return {.negative = negative,
          .exponent = binade + format.least_exponent() - format.fraction_bits(),
          .significand = magnitude - binade * format.least_normal()};
}

std::uint64_t encode(const FloatFormat& format, const Real& value, Rounding rounding) {
  if (is_nan(value)) return format.canonical_nan();
  const std::uint64_t sign = value.negative ? format.sign() : 0;
  if (is_infinite(value)) return sign | format.infinity();
  if (is_zero(value)) return sign;

  const int exponent = std::max(value.exponent + width_of(value.significand) - 1, format.least_exponent());
  const std::uint64_t magnitude = (exponent - format.least_exponent()) * format.least_normal() +
                                  in_units(value, exponent - format.fraction_bits(), rounding);
  const bool may_overflow = rounding == Rounding::nearest_even || rounding == Rounding::nearest_away ||
                            points_away_from_zero(rounding, value.negative);
  return sign | std::min(magnitude, may_overflow ? format.infinity() : format.largest());
}

std::uint64_t encode_flushed(const FloatFormat& format, const Real& value, Rounding rounding) {
  const std::uint64_t bits = format.flushed(encode(format, value, rounding));
  if (format.magnitude(bits) != format.least_normal()) return bits;
  Real doubled = value;
  ++doubled.exponent;
  return format.flushed_by_double(bits, encode(format, doubled, rounding));
}

Real sum(const Real& left, const Real& right, Rounding rounding) {
  const bool opposed = left.negative != right.negative;
  const Real cancelled{.negative = rounding == Rounding::down};
  if (is_nan(left) || is_nan(right)) return kNotANumber;
  if (is_infinite(left)) return is_infinite(right) && opposed ? kNotANumber : left;
  if (is_infinite(right)) return right;
  if (is_zero(left)) return is_zero(right) && opposed ? cancelled : right;
  if (is_zero(right)) return left;

  // A product has 106 bits at most, so bits are lost only when the two are too far apart to cancel.
  Real large = widened(left, 126);
  Real small = widened(right, 126);
  if (std::pair(large.exponent, large.significand) < std::pair(small.exponent, small.significand)) {
    std::swap(large, small);
  }
  const Uint128 aligned = shift_right_sticky(small.significand, large.exponent - small.exponent);
  large.significand = opposed ? large.significand - aligned : large.significand + aligned;
  return is_zero(large) ? cancelled : large;
}

Real product(const Real& left, const Real& right) {
  const bool negative = left.negative != right.negative;
  if (is_nan(left) || is_nan(right)) return kNotANumber;
  if (is_infinite(left) || is_infinite(right)) {
    return is_zero(left) || is_zero(right) ? kNotANumber : Real{.kind = Real::Kind::infinite, .negative = negative};
  }
  return {.negative = negative,
          .exponent = left.exponent + right.exponent,
          .significand = left.significand * right.significand};
}

Real quotient(const Real& dividend, const Real& divisor) {
  const bool negative = dividend.negative != divisor.negative;
  if (is_nan(dividend) || is_nan(divisor)) return kNotANumber;
  if (is_infinite(divisor)) return is_infinite(dividend) ? kNotANumber : Real{.negative = negative};
  if (is_zero(dividend)) return is_zero(divisor) ? kNotANumber : Real{.negative = negative};
  if (is_infinite(dividend) || is_zero(divisor)) return {.kind = Real::Kind::infinite, .negative = negative};

  const Real top = widened(dividend, 126);
  const Real bottom = widened(divisor, 64);
  const Uint128 whole = top.significand / bottom.significand;
  return {.negative = negative,
          .exponent = top.exponent - bottom.exponent,
          .significand = whole | (whole * bottom.significand != top.significand ? 1 : 0)};
}

Real square_root(const Real& value) {
  if (is_nan(value) || is_zero(value)) return value;
  if (value.negative) return kNotANumber;
  if (is_infinite(value)) return value;

  Real square = widened(value, 119);
  if (square.exponent % 2 != 0) square = widened(value, 120);
  std::uint64_t root = 0;
  for (std::uint64_t bit = std::uint64_t{1} << 59; bit != 0; bit >>= 1) {
    root |= Uint128{root | bit} * (root | bit) <= square.significand ? bit : 0;
  }
  return {.exponent = square.exponent / 2, .significand = root | (Uint128{root} * root != square.significand ? 1 : 0)};
}

Real round_to_integer(const Real& value, Rounding rounding) {
  if (value.exponent >= 0) return value;
  return {.negative = value.negative, .significand = in_units(value, 0, rounding)};
}

}  // namespace gridlock::model
