#include "model/matrix.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "model/float_real.hpp"

namespace gridlock::model {
namespace {

using Elements = std::span<const std::uint64_t>;
using enum MatrixType;

/// Below that of any number, and so is its sum with any other.
constexpr int kExponentOfZero = -1000;

const FloatFormat& format_of(MatrixType type) {
  if (type == e4m3) return kE4m3;
  if (type == e5m2) return kE5m2;
  if (type == f16) return kF16;
  return type == bf16 ? kBf16 : kF32;
}

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << kF64.fraction_bits());
}

/// A number with its exponent as written, which for a subnormal is the format's least. Every product of two is exact.
struct Term {
  double value = 0;
  int exponent = kExponentOfZero;
};

Term term_of(const FloatFormat& format, std::uint64_t bits) {
  const double sign = format.is_negative(bits) ? -1 : 1;
  if (format.is_nan(bits)) return {.value = std::numeric_limits<double>::quiet_NaN()};
  if (!format.is_finite(bits)) return {.value = sign * std::numeric_limits<double>::infinity()};
  const auto magnitude = static_cast<std::int64_t>(format.magnitude(bits));
  if (magnitude == 0) return {};
  const int binade = std::max(static_cast<int>(magnitude >> format.fraction_bits()) - 1, 0);
  const int exponent = binade + format.least_exponent();
  const auto significand = static_cast<double>(magnitude - (std::int64_t{binade} << format.fraction_bits()));
  return {.value = sign * significand * power_of_two(exponent - format.fraction_bits()), .exponent = exponent};
}

std::vector<Term> terms_of(MatrixType type, Elements elements, bool negates) {
  constexpr std::uint64_t kBitsOfTf32 = 0xffffe000;
  const FloatFormat& format = format_of(type);
  const std::uint64_t kept = type == tf32 ? kBitsOfTf32 : ~std::uint64_t{0};
  const std::uint64_t flipped = negates ? format.sign() : 0;
  std::vector<Term> terms(elements.size());
  std::ranges::transform(elements, terms.begin(), [&](auto bits) { return term_of(format, (bits & kept) ^ flipped); });
  return terms;
}

/// How a tensor core adds products to an addend in one go.
struct Adder {
  int fraction_bits = 0;  ///< That each term keeps, below the largest exponent among them.
  MatrixType result = f32;
};

std::uint64_t rounded(const Adder& adder, std::int64_t units, int unit_exponent) {
  auto magnitude = static_cast<std::uint64_t>(std::abs(units));
  if (adder.result == f32) {
    const int surplus = std::max(static_cast<int>(std::bit_width(magnitude)) - 1 - adder.fraction_bits, 0);
    magnitude = magnitude >> surplus << surplus;
  }
  const Real sum{.negative = units < 0, .exponent = unit_exponent, .significand = magnitude};
  // An f32 is truncated, and yet it overflows. No zero is negative.
  const bool truncates = adder.result == f32 && unit_exponent + static_cast<int>(std::bit_width(magnitude)) <= 128;
  const FloatFormat& format = format_of(adder.result);
  const std::uint64_t bits = encode(format, sum, truncates ? Rounding::toward_zero : Rounding::nearest_even);
  return format.magnitude(bits) == 0 ? 0 : bits;
}

std::uint64_t add_products(const Adder& adder, const Term* left, const Term* right, unsigned count, Term addend) {
  constexpr int kLeastExponent = -133;
  int largest = std::max(addend.exponent, kLeastExponent);
  double rough = addend.value;
  for (unsigned index = 0; index < count; ++index) {
    largest = std::max(largest, left[index].exponent + right[index].exponent);
    rough += left[index].value * right[index].value;
  }
  const FloatFormat& format = format_of(adder.result);
  if (std::isnan(rough)) return format.canonical_nan();
  if (std::isinf(rough)) return format.infinity() | (rough < 0 ? format.sign() : 0);
  const double scale = power_of_two(adder.fraction_bits - largest);
  auto units = static_cast<std::int64_t>(addend.value * scale);
  for (unsigned index = 0; index < count; ++index) {
    units += static_cast<std::int64_t>(left[index].value * right[index].value * scale);
  }
  return rounded(adder, units, largest - adder.fraction_bits);
}

std::uint64_t converted(MatrixType from, MatrixType to, std::uint64_t bits) {
  return from == to ? bits : encode(format_of(to), decode(format_of(from), bits), Rounding::nearest_even);
}

void multiply_floats(const MatrixProduct& how, Elements a, Elements b, std::span<std::uint64_t> sums) {
  const auto [m, n, k] = how.shape;
  const std::vector<Term> left = terms_of(how.a, a, how.negates);
  const std::vector<Term> right = terms_of(how.b, b, false);
  const Adder adder{.fraction_bits = is_fp8(how.a) ? 13 : 25, .result = how.c == how.d ? how.d : f32};
  const unsigned at_once = how.family == MatrixFamily::wmma && how.a == tf32 ? k / 2 : k;
  for (unsigned row = 0; row < m; ++row) {
    for (unsigned column = 0; column < n; ++column) {
      std::uint64_t sum = converted(how.c, adder.result, sums[(row * n) + column]);
      for (unsigned first = 0; first < k; first += at_once) {
        sum = add_products(adder, &left[(row * k) + first], &right[(column * k) + first], at_once,
                           term_of(format_of(adder.result), sum));
      }
      sums[(row * n) + column] = converted(adder.result, how.d, sum);
    }
  }
}

/// `mma` has no tensor core for fp8. It widens the factors to f16, takes every other pair of them in one go and then
/// the rest, and adds C last, as ordinary arithmetic does.
void multiply_widened(const MatrixProduct& how, Elements a, Elements b, std::span<std::uint64_t> sums) {
  const auto [m, n, k] = how.shape;
  const auto halves = [&](MatrixType type, Elements elements, unsigned parity) {
    std::vector<std::uint64_t> taken;
    for (std::size_t index = 0; index < elements.size(); ++index) {
      if (index / 2 % 2 == parity) taken.push_back(converted(type, f16, elements[index]));
    }
    return taken;
  };
  std::vector<std::uint64_t> products(sums.size());
  for (const unsigned parity : {0, 1}) {
    multiply_floats({.shape = {m, n, k / 2}, .d = how.d, .c = how.c}, halves(how.a, a, parity),
                    halves(how.b, b, parity), products);
  }
  const FloatFormat& format = format_of(how.d);
  std::ranges::transform(sums, products, sums.begin(), [&](std::uint64_t addend, std::uint64_t rest) {
    return encode(format, sum(decode(format, addend), decode(format, rest), how.rounding), how.rounding);
  });
}

std::int64_t integer_of(MatrixType type, std::uint64_t bits) {
  const unsigned unused = type == s4 || type == s8 || type == s32 ? 64 - bits_in(type) : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::uint64_t integer_dot(const MatrixProduct& how, Elements a, Elements b, std::uint64_t addend) {
  using Limits = std::numeric_limits<std::int32_t>;
  std::int64_t sum = integer_of(s32, addend);
  for (std::size_t index = 0; index < a.size(); ++index) {
    const std::int64_t left = integer_of(how.a, a[index]);
    const std::int64_t right = integer_of(how.b, b[index]);
    sum += how.counts_differences ? left ^ right : left * right;
  }
  return static_cast<std::uint32_t>(how.saturates ? std::clamp<std::int64_t>(sum, Limits::min(), Limits::max()) : sum);
}

std::uint64_t double_dot(const MatrixProduct& how, Elements a, Elements b, std::uint64_t addend) {
  for (std::size_t index = 0; index < a.size(); ++index) {
    const Real next = sum(product(decode(kF64, a[index]), decode(kF64, b[index])), decode(kF64, addend), how.rounding);
    addend =
        next.kind == Real::Kind::nan ? nan_from(kF64, b[index], addend, a[index]) : encode(kF64, next, how.rounding);
  }
  return addend;
}

bool types_agree(const MatrixProduct& how) {
  if (is_integer(how.a)) {
    return how.a != s32 && is_integer(how.b) && bits_in(how.a) == bits_in(how.b) && how.c == s32 && how.d == s32;
  }
  if (how.a == f32 || (is_fp8(how.a) ? !is_fp8(how.b) : how.a != how.b)) return false;
  const auto can_sum = [&](MatrixType type) {
    return how.a == f64 ? type == f64 : type == f32 || (type == f16 && (how.a == f16 || is_fp8(how.a)));
  };
  return can_sum(how.c) && can_sum(how.d) && (how.c == how.d || how.family == MatrixFamily::wmma);
}

}  // namespace

bool exists(const MatrixProduct& product) {
  if (!types_agree(product)) return false;
  const auto [m, n, k] = product.shape;
  const unsigned bits = bits_in(product.a);
  const unsigned row_bytes = k <= 256 && k * bits % 8 == 0 ? k * bits / 8 : 0;
  if (product.family == MatrixFamily::wgmma) {
    return m == 16 && n % 8 == 0 && n >= 8 && n <= 256 && row_bytes == 32 && bits != 4 && bits != 64;
  }
  const bool is_smallest = m == 8 && n == 8 && row_bytes == (product.a == f64 ? 32 : 16);
  if (product.family == MatrixFamily::mma) {
    if (product.a == f64) return is_smallest || (m == 16 && n == 8 && (k == 4 || k == 8 || k == 16));
    return (is_smallest && is_integer(product.a)) || (m == 16 && n == 8 && (row_bytes == 16 || row_bytes == 32));
  }
  if (bits < 8 || bits == 64) return is_smallest;
  if (product.a == tf32) return m == 16 && n == 16 && k == 8;
  return !is_fp8(product.a) && (m == 8 || m == 16 || m == 32) && n == 256 / m && k == 16;
}

void multiply(const MatrixProduct& product, Elements a, Elements b, std::span<std::uint64_t> sums) {
  if (is_fp8(product.a) && product.family == MatrixFamily::mma) return multiply_widened(product, a, b, sums);
  if (!is_integer(product.a) && product.a != f64) return multiply_floats(product, a, b, sums);
  const auto [m, n, k] = product.shape;
  const auto dot = product.a == f64 ? double_dot : integer_dot;
  for (unsigned index = 0; index < m * n; ++index) {
    sums[index] = dot(product, a.subspan(index / n * k, k), b.subspan(index % n * k, k), sums[index]);
  }
}

}  // namespace gridlock::model
