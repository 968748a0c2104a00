// `diff`, for a caller that wants its table.
#pragma once

#include <iosfwd>

#include "cli/commands.hpp"

namespace gridlock::cli {

struct TableStyle {
  std::ostream& out;
  bool colour = false;
  bool is_excerpt = false;  ///< Files are named without their folders, and nothing is added up.
};

ExitStatus compare(const DiffCommand& command, const TableStyle& style);

}  // namespace gridlock::cli
