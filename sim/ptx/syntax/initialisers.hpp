// The initial values of variables. PTX ISA, "Initializers".
#pragma once

#include <cstdint>
#include <vector>

#include "sim/ptx/syntax/reading.hpp"

namespace gridlock::ptx::syntax {

struct Layout {
  Type type = Type::b8;
  std::vector<std::uint64_t> extents{};  ///< Outermost first, and a vector's last. The first is 0 if it was left out.

  /// The size of what `dimension` subscripts pick out.
  [[nodiscard]] std::uint64_t bytes_from(std::size_t dimension) const;
};

/// Reads what follows the `=`. An array with no size gets one.
void read_initialiser(Reading& reading, const Layout& layout, Variable& variable);

}  // namespace gridlock::ptx::syntax
