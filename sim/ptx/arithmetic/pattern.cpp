#include "sim/ptx/arithmetic/pattern.hpp"

#include <algorithm>

#include "sim/ptx/types.hpp"

namespace gridlock::ptx::arithmetic {
namespace {

struct NamedSet {
  std::string_view name;
  std::string_view choices;
};

constexpr auto kNamedSets = std::to_array<NamedSet>({
    {"$int8", "u8|s8"},
    {"$int16", "u16|s16"},
    {"$int32", "u32|s32"},
    {"$int64", "u64|s64"},
    {"$int", "$int16|$int32|$int64"},
    {"$unsigned", "u16|u32|u64"},
    {"$bits", "b16|b32|b64"},
    {"$f16", "f16|f16x2"},
    {"$bf16", "bf16|bf16x2"},
    {"$truth", "$int32|f16|bf16|f32"},
    {"$round", "rn|rz|rm|rp"},
    {"$whole", "rni|rzi|rmi|rpi"},
    {"$order", "eq|ne|lt|le|gt|ge"},
    {"$relation", "$order|equ|neu|ltu|leu|gtu|geu|num|nan"},
    {"$logic", "and|or|xor"},
});

void add_choices(std::string_view text, std::vector<std::string_view>& choices) {
  for (const std::string_view choice : split(text, '|')) {
    const auto* const named = std::ranges::find(kNamedSets, choice, &NamedSet::name);
    if (named == kNamedSets.end()) {
      choices.push_back(choice);
    } else {
      add_choices(named->choices, choices);
    }
  }
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

bool Pattern::Slot::takes(std::string_view word) const {
  return std::ranges::find(choices, word) != choices.end();
}

Pattern::Pattern(std::string_view syntax) {
  for (const std::string_view text : split(syntax, ' ')) {
    Slot& slot = slots_.emplace_back();
    slot.is_optional = text.starts_with('{');
    add_choices(slot.is_optional ? text.substr(1, text.size() - 2) : text, slot.choices);
    slot.is_type = type_named(slot.choices.front()).has_value();
  }
}

bool Pattern::matches(std::span<const std::string_view> words) const {
  if (!slots_.front().takes(words.front())) return false;
  std::vector<std::string_view> left(words.begin() + 1, words.end());
  for (const Slot& slot : std::span(slots_).subspan(1)) {
    const auto found = std::ranges::find_if(
        left, [&](std::string_view word) { return slot.is_type ? type_named(word).has_value() : slot.takes(word); });
    if (found != left.end() && slot.takes(*found)) {
      left.erase(found);
    } else if (!slot.is_optional) {
      return false;
    }
  }
  return left.empty();
}

std::vector<std::string> Pattern::mnemonics() const {
  std::vector<std::string> all(slots_.front().choices.begin(), slots_.front().choices.end());
  for (const Slot& slot : std::span(slots_).subspan(1)) {
    std::vector<std::string> longer;
    for (const std::string& start : all) {
      if (slot.is_optional) longer.push_back(start);
      for (const std::string_view choice : slot.choices) {
        longer.push_back((start + '.').append(choice));
      }
    }
    all = std::move(longer);
  }
  return all;
}

}  // namespace gridlock::ptx::arithmetic
