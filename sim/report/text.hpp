// A report as a person reads it.
#pragma once

#include <string>

#include "gridlock/report.hpp"

namespace gridlock::sim {

struct TextStyle {
  bool colour = false;
  std::string replay{};  ///< How to repeat the failure; shown after the findings.
};

std::string render_text(const Report& report, const TextStyle& style);

}  // namespace gridlock::sim
