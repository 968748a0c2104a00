#include "sim/ptx/arithmetic/options.hpp"

namespace gridlock::ptx::arithmetic {
namespace {

using model::Rounding;

template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

// clang-format off
constexpr auto kRoundings = std::to_array<Named<Rounding>>({
    {"rn", Rounding::nearest_even}, {"rz", Rounding::toward_zero}, {"rm", Rounding::down}, {"rp", Rounding::up},
    {"rni", Rounding::nearest_even}, {"rzi", Rounding::toward_zero}, {"rmi", Rounding::down}, {"rpi", Rounding::up},
    {"rna", Rounding::nearest_away},
});

constexpr auto kComparisons = std::to_array<Named<Word>>({
    {"eq", kEqual},           {"equ", kEqual | kUnordered},
    {"ne", kLess | kGreater}, {"neu", kLess | kGreater | kUnordered},
    {"lt", kLess},            {"ltu", kLess | kUnordered},             {"lo", kLess},
    {"le", kLess | kEqual},   {"leu", kLess | kEqual | kUnordered},    {"ls", kLess | kEqual},
    {"gt", kGreater},         {"gtu", kGreater | kUnordered},          {"hi", kGreater},
    {"ge", kGreater | kEqual}, {"geu", kGreater | kEqual | kUnordered}, {"hs", kGreater | kEqual},
    {"num", kLess | kEqual | kGreater}, {"nan", kUnordered},
});

constexpr auto kCombinations = std::to_array<Named<Word>>({{"and", kAnd}, {"or", kOr}, {"xor", kXor}});

constexpr auto kFlags = std::to_array<Named<bool Options::*>>({
    {"rni", &Options::to_integer}, {"rzi", &Options::to_integer}, {"rmi", &Options::to_integer},
    {"rpi", &Options::to_integer}, {"ftz", &Options::ftz}, {"sat", &Options::sat}, {"satfinite", &Options::satfinite},
    {"relu", &Options::relu}, {"NaN", &Options::keeps_nan}, {"xorsign", &Options::xorsign}, {"hi", &Options::high},
    {"clamp", &Options::clamp},
});
// clang-format on

template <class Value, std::size_t size>
std::optional<Value> value_named(const std::array<Named<Value>, size>& table, std::string_view name) {
  const auto* const found = std::ranges::find(table, name, &Named<Value>::name);
  return found == table.end() ? std::nullopt : std::optional(found->value);
}

}  // namespace

void apply_qualifier(std::string_view word, Options& options) {
  options.rounding = value_named(kRoundings, word).value_or(options.rounding);
  options.comparison = value_named(kComparisons, word).value_or(options.comparison);
  options.combination = value_named(kCombinations, word).value_or(options.combination);
  if (const auto flag = value_named(kFlags, word)) options.*(*flag) = true;
}

}  // namespace gridlock::ptx::arithmetic
