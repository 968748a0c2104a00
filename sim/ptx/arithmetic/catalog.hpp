// Everything that `find_arithmetic` knows, for the recorder and the tests.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/arithmetic/arithmetic.hpp"

namespace gridlock::ptx::arithmetic {

/// The arguments of `find_arithmetic`.
struct Spelling {
  std::string mnemonic;
  unsigned results = 0;
  unsigned sources = 0;

  auto operator<=>(const Spelling&) const = default;
};

/// Throws std::invalid_argument if it is not known.
Arithmetic instruction_for(const Spelling& spelling);

/// A row of the tables, and the spellings that reach it.
struct Family {
  std::string_view syntax;
  std::vector<Spelling> spellings;
};

std::vector<Family> all_families();

}  // namespace gridlock::ptx::arithmetic
