// An instruction's types and qualifiers, decoded into what its rule needs for each lane.
#pragma once

#include <cstdint>

#include "model/float_format.hpp"
#include "sim/ptx/types.hpp"

namespace gridlock::ptx::arithmetic {

using Word = std::uint64_t;

/// An integer type as masks, so that one loop serves every width and signedness.
struct Width {
  constexpr Width(unsigned bit_count, bool is_signed)
      : bits(bit_count), mask(~Word{0} >> (64 - bit_count)), sign(is_signed ? Word{1} << (bit_count - 1) : 0) {}

  /// Drops the bits above the type, and extends what is left to 64.
  [[nodiscard]] constexpr Word extend(Word word) const { return ((word & mask) ^ sign) - sign; }

  /// Values of the type are in the order of their ranks.
  [[nodiscard]] constexpr std::int64_t rank(Word word) const {
    return static_cast<std::int64_t>((word & mask) ^ (sign ^ Word{1} << 63));
  }

  Word bits;
  Word mask;
  Word sign;  ///< Zero if it is unsigned.
};

/// A packed type counts as one unsigned integer.
constexpr Width whole_width(Type type) {
  return {type == Type::pred ? 1 : 8 * bytes_of(type), is_signed(type)};
}

/// A type, or one half of a packed type.
struct Element {
  Width width{64, false};
  model::FloatFormat format = model::kF64;
  bool is_float = false;
  bool is_pair = false;
};

constexpr Element element_of(Type type) {
  const auto floats = [&](const model::FloatFormat& format, unsigned count) {
    return Element{
        .width{8 * bytes_of(type) / count, false}, .format = format, .is_float = true, .is_pair = count == 2};
  };
  switch (type) {
    case Type::u16x2: return {.width{16, false}, .is_pair = true};
    case Type::s16x2: return {.width{16, true}, .is_pair = true};
    case Type::e4m3x2: return floats(model::kE4m3, 2);
    case Type::e5m2x2: return floats(model::kE5m2, 2);
    case Type::f16: return floats(model::kF16, 1);
    case Type::f16x2: return floats(model::kF16, 2);
    case Type::bf16: return floats(model::kBf16, 1);
    case Type::bf16x2: return floats(model::kBf16, 2);
    case Type::tf32: return floats(model::FloatFormat(8, 10), 1);
    case Type::f32: return floats(model::kF32, 1);
    case Type::f64: return floats(model::kF64, 1);
    default: return {.width = whole_width(type)};
  }
}

/// One lane's sources, as the registers hold them. Those that the instruction lacks hold anything.
struct Operands {
  Word a, b, c, d, e;
};

struct Options;

/// One result, for one lane. Its bits above the result's type may be anything.
using Rule = Word (*)(const Options& options, Operands in);

/// How two values can compare. A comparison is the set of these that make it true.
enum Outcome : std::uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

/// Truth tables, indexed by twice the predicate operand plus the test.
enum Combination : std::uint8_t { kTestAlone = 0b1010, kAnd = 0b1000, kOr = 0b1110, kXor = 0b0110 };

struct Options {
  Rule rule = nullptr;
  Rule second_rule = nullptr;  ///< For a second result, which is always one bit.
  unsigned last_source = 0;
  Width result{64, false};
  Element type{};    ///< The mnemonic's first type.
  Element source{};  ///< Its last.

  Word comparison = 0;
  Word combination = kTestAlone;
  model::Rounding rounding = model::Rounding::nearest_even;
  bool to_integer = false;
  bool ftz = false;
  bool sat = false;
  bool satfinite = false;
  bool relu = false;
  bool keeps_nan = false;
  bool xorsign = false;
  bool high = false;
  bool clamp = false;
};

/// Some qualifiers change nothing here: they have done their work by choosing the rule.
void apply_qualifier(std::string_view word, Options& options);

}  // namespace gridlock::ptx::arithmetic
