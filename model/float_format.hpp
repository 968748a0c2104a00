// Floating-point formats, as bit patterns. PTX ISA, "Fundamental Types" and "Alternate Floating-Point Data Formats".
#pragma once

#include <cstdint>

namespace gridlock::model {

/// The tests ignore the bits above the sign, and are free of branches, for loops over lanes.
class FloatFormat {
 public:
  constexpr FloatFormat(int exponent_bits, int fraction_bits, bool has_infinity = true)
      : fraction_bits_(fraction_bits),
        least_exponent_(2 - (1 << (exponent_bits - 1))),
        sign_(std::uint64_t{1} << (exponent_bits + fraction_bits)),
        least_normal_(std::uint64_t{1} << fraction_bits),
        largest_(has_infinity ? sign_ - least_normal_ - 1 : sign_ - 2),
        infinity_(has_infinity ? largest_ + 1 : largest_) {}

  bool operator==(const FloatFormat&) const = default;

  [[nodiscard]] constexpr int fraction_bits() const { return fraction_bits_; }
  [[nodiscard]] constexpr int least_exponent() const { return least_exponent_; }

  [[nodiscard]] constexpr std::uint64_t sign() const { return sign_; }
  [[nodiscard]] constexpr std::uint64_t least_normal() const { return least_normal_; }
  [[nodiscard]] constexpr std::uint64_t one() const { return least_normal_ * (1 - least_exponent_); }
  [[nodiscard]] constexpr std::uint64_t largest() const { return largest_; }
  /// The largest number, in a format that has no infinity.
  [[nodiscard]] constexpr std::uint64_t infinity() const { return infinity_; }
  [[nodiscard]] constexpr std::uint64_t canonical_nan() const { return sign_ - 1; }

  [[nodiscard]] constexpr std::uint64_t magnitude(std::uint64_t bits) const { return bits & (sign_ - 1); }
  [[nodiscard]] constexpr bool is_negative(std::uint64_t bits) const { return (bits & sign_) != 0; }
  [[nodiscard]] constexpr bool is_nan(std::uint64_t bits) const { return is_below(infinity_, magnitude(bits)); }
  [[nodiscard]] constexpr bool is_finite(std::uint64_t bits) const { return !is_below(largest_, magnitude(bits)); }

  /// The NaN, with its quiet bit set.
  [[nodiscard]] constexpr std::uint64_t quieted(std::uint64_t nan) const { return nan | least_normal_ >> 1; }

  /// A subnormal becomes a zero of its sign.
  [[nodiscard]] constexpr std::uint64_t flushed(std::uint64_t bits) const {
    return is_below(magnitude(bits), least_normal_) ? bits & sign_ : bits;
  }

  /// `flushed`, for a result that may have become normal only because subnormals are rounded coarsely. Twice the true
  /// result, rounded in the same way, tells.
  [[nodiscard]] constexpr std::uint64_t flushed_by_double(std::uint64_t bits, std::uint64_t doubled) const {
    return is_below(magnitude(doubled), 2 * least_normal_) ? bits & sign_ : bits;
  }

 private:
  // Magnitudes fit in 63 bits, and AVX2 compares only signed numbers.
  static constexpr bool is_below(std::int64_t left, std::int64_t right) { return left < right; }

  int fraction_bits_;
  int least_exponent_;
  std::uint64_t sign_;
  std::uint64_t least_normal_;
  std::uint64_t largest_;
  std::uint64_t infinity_;
};

constexpr FloatFormat kE4m3(4, 3, false);
constexpr FloatFormat kE5m2(5, 2);
constexpr FloatFormat kF16(5, 10);
constexpr FloatFormat kBf16(8, 7);
constexpr FloatFormat kF32(8, 23);
constexpr FloatFormat kF64(11, 52);

/// The NaN that arithmetic gives. Only f64 passes an operand's on, the first that there is in the order given.
constexpr std::uint64_t nan_from(const FloatFormat& format, std::uint64_t first, std::uint64_t second = 0,
                                 std::uint64_t third = 0) {
  if (format.sign() != kF64.sign()) return format.canonical_nan();
  std::uint64_t nan = kF64.sign() | kF64.infinity();
  nan = kF64.is_nan(third) ? third : nan;
  nan = kF64.is_nan(second) ? second : nan;
  nan = kF64.is_nan(first) ? first : nan;
  return kF64.quieted(nan);
}

enum class Rounding : std::uint8_t { nearest_even, nearest_away, toward_zero, down, up };

}  // namespace gridlock::model
