// What a statement's mnemonic says. It shares nothing with the PTX decoder, so that each checks the other.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "gpu/fuzz/program.hpp"
#include "gridlock/detail/opcodes.hpp"

namespace gridlock::fuzz {

/// The meaning of the first of these words that the mnemonic has.
template <class Meaning>
std::optional<Meaning> word_among(const Operation& operation,
                                  std::initializer_list<std::pair<std::string_view, Meaning>> words) {
  for (const auto& [word, meaning] : words) {
    if (operation.has(word)) return meaning;
  }
  return std::nullopt;
}

/// Empty for a plain load or store.
std::optional<model::Order> order_of(const Operation& operation);
model::Scope scope_of(const Operation& operation);
model::AtomicOp atomic_op_of(const Operation& operation);

/// Empty for a type of one byte or of 16.
std::optional<model::ValueType> type_of(const Operation& operation);

bool is_vector(const Operation& operation);

}  // namespace gridlock::fuzz
