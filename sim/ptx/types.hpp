// PTX's fundamental types. PTX ISA, "Fundamental Types" and "Alternate Floating-Point Data Formats".
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gridlock::ptx {

// clang-format off
enum class Type : std::uint8_t {
  pred, b8, b16, b32, b64, b128, u8, u16, u32, u64, s8, s16, s32, s64, u16x2, s16x2,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64, e4m3x2, e5m2x2,
};
// clang-format on

struct TypeFacts {
  std::string_view name;
  unsigned bytes;
};

/// In the order of the enumeration.
constexpr auto kTypes = std::to_array<TypeFacts>({
    {"pred", 1},  {"b8", 1},    {"b16", 2},    {"b32", 4},    {"b64", 8},  {"b128", 16},  {"u8", 1},
    {"u16", 2},   {"u32", 4},   {"u64", 8},    {"s8", 1},     {"s16", 2},  {"s32", 4},    {"s64", 8},
    {"u16x2", 4}, {"s16x2", 4}, {"f16", 2},    {"f16x2", 4},  {"bf16", 2}, {"bf16x2", 4}, {"tf32", 4},
    {"f32", 4},   {"f64", 8},   {"e4m3x2", 2}, {"e5m2x2", 2},
});

constexpr unsigned bytes_of(Type type) {
  return kTypes[static_cast<std::size_t>(type)].bytes;
}

constexpr bool is_signed(Type type) {
  return type >= Type::s8 && type <= Type::s64;
}

/// The bits of a 64-bit register that a value of this type occupies.
constexpr std::uint64_t bits_of(Type type) {
  if (type == Type::pred) return 1;
  return bytes_of(type) >= 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * bytes_of(type))) - 1;
}

/// `name` has no dot.
constexpr std::optional<Type> type_named(std::string_view name) {
  const auto* const found = std::ranges::find(kTypes, name, &TypeFacts::name);
  if (found == kTypes.end()) return std::nullopt;
  return static_cast<Type>(found - kTypes.begin());
}

}  // namespace gridlock::ptx
