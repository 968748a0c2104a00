// What the rules of several families share: integers that cannot overflow, and the qualifiers of a float result.
#pragma once

#include <algorithm>
#include <bit>

#include "model/float_real.hpp"
#include "sim/ptx/arithmetic/options.hpp"

namespace gridlock::ptx::arithmetic {

__extension__ using Int128 = __int128;

constexpr Width kS32(32, true);

constexpr Int128 value_of(const Width& width, Word word) {
  return static_cast<Int128>((word & width.mask) ^ width.sign) - width.sign;
}

constexpr Word saturated(const Width& width, Int128 value) {
  return static_cast<Word>(std::clamp(value, value_of(width, width.sign), value_of(width, ~width.sign)));
}

/// The lowest `count` bits, however many are asked for.
constexpr Word low_bits(Word count) {
  return count >= 64 ? ~Word{0} : (Word{1} << count) - 1;
}

// AVX2 cannot convert between 64-bit integers and doubles. Added to this, a whole number below 2^51 is the low bits.
constexpr double kWholeNumberBias = 0x1.8p52;

constexpr double exact_double(Word whole) {
  return std::bit_cast<double>(whole + std::bit_cast<Word>(kWholeNumberBias)) - kWholeNumberBias;
}

constexpr Word whole_number(double whole) {
  return std::bit_cast<Word>(whole + kWholeNumberBias) - std::bit_cast<Word>(kWholeNumberBias);
}

constexpr Word after_ftz(const Options& options, const model::FloatFormat& format, Word bits) {
  return options.ftz ? format.flushed(bits) : bits;
}

/// Applies `sat`, `relu` and `satfinite`.
constexpr Word limited(const Options& options, const model::FloatFormat& format, Word bits) {
  if (format.is_nan(bits)) return options.sat ? 0 : bits;
  if ((options.sat || options.relu) && format.is_negative(bits)) return 0;
  if (options.sat) return std::min(bits, format.one());
  if (options.satfinite && !format.is_finite(bits)) return (bits & format.sign()) | format.largest();
  return bits;
}

}  // namespace gridlock::ptx::arithmetic
