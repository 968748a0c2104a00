// Literals and constant expressions. PTX ISA, "Constants".
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/ptx/syntax/lexer.hpp"

namespace gridlock::ptx::syntax {

struct Constant {
  enum class Kind : std::uint8_t { s64, u64, f32, f64 };

  Kind kind = Kind::s64;
  std::uint64_t bits = 0;

  [[nodiscard]] bool is_integer() const { return kind == Kind::s64 || kind == Kind::u64; }
  [[nodiscard]] double as_double() const;
};

/// Whether the next token is a name that is not a constant.
bool at_variable_name(const Lexer& lexer);

Constant read_constant(Lexer& lexer);
std::uint64_t read_integer(Lexer& lexer);

/// The `+8` or `-4` that may follow a name, or else 0.
std::uint64_t read_offset(Lexer& lexer);

/// One literal that fits 32 bits, as directives take. `what` completes "expected ...".
unsigned read_count(Lexer& lexer, std::string_view what);

}  // namespace gridlock::ptx::syntax
