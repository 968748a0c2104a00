// A row of the instruction tables.
#pragma once

#include <span>
#include <string_view>

#include "sim/engine/proof_cover.hpp"
#include "sim/ptx/arithmetic/arithmetic.hpp"

namespace gridlock::ptx::arithmetic {

/// Applies the rules in `self.options` to one lane after another.
void each_lane(const Arithmetic& self, Row* const* results, const Row* const* sources, model::LaneMask lanes);

/// A rule, and the loop that applies it to a warp.
struct Code {
  constexpr Code(Rule lane_rule, Arithmetic::Compute warp_loop = each_lane, Arithmetic::Compute vectors = nullptr)
      : rule(lane_rule), loop(warp_loop), vector_loop(vectors) {}

  Rule rule;
  Arithmetic::Compute loop;
  Arithmetic::Compute vector_loop;  ///< Preferred where the host can run it.
};

/// What an instruction does with undefined bits.
struct Spreading {
  Arithmetic::Spread spread;
  bool moves_bits = false;
};

/// Any undefined source bit makes the whole result undefined.
Word spread_everywhere(const Arithmetic& self, std::span<const Word> values, std::span<const Word> undefined);
constexpr Spreading kEverywhere{spread_everywhere};

/// A form's syntax, which compiles only if it is declared whether a proof covers each of its words.
struct Syntax : std::string_view {
  consteval Syntax(const char* text) : std::string_view(text) {
    constexpr std::string_view kBetweenWords = " |{}";
    for (std::size_t start = 0; start < size();) {
      const std::string_view word = substr(start, find_first_of(kBetweenWords, start) - start);
      const bool is_declared = word.empty() || word.starts_with('$') || sim::find_cover(sim::kPtxWords, word);
      if (!is_declared) sim::declare_in_its_table_whether_a_proof_covers_this();
      start += word.size() + 1;
    }
  }
};

struct Form {
  /// The opcode, then a slot for each qualifier and type. `a|b` is a choice, `{a}` may be left out, and `$name` is one
  /// of the sets in pattern.cpp. Types are written in this order, and qualifiers in any.
  Syntax syntax;

  /// Results, `=`, sources. Each is a type's name, `carry`, or one of the mnemonic's types: `t` the first, `s` the
  /// last, and `w` the first at twice the width. A result `pred?` may be left out; a source `pred?` is there when the
  /// mnemonic has a Boolean operator.
  std::string_view operands;

  Code code;
  Spreading spreading = kEverywhere;
  Rule second_rule = nullptr;
};

std::span<const Form> integer_forms();
std::span<const Form> bit_forms();
std::span<const Form> comparison_forms();
std::span<const Form> float_forms();
std::span<const Form> conversion_forms();

}  // namespace gridlock::ptx::arithmetic
