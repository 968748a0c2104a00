// A report as a person reads it.
#pragma once

#include <string>

#include "gridlock/report.hpp"

namespace gridlock::sim {

struct TextStyle {
  bool colour = false;
  std::string replay{};  ///< How to repeat the failure; shown after the findings.
  bool points_to_explain = false;
};

std::string render_text(const Report& report, const TextStyle& style);

/// Only its warnings and findings.
std::string render_findings(const Report& report, const TextStyle& style);

/// The last line of `render_text`, with no colour.
std::string verdict_text(const Report& report);

}  // namespace gridlock::sim
