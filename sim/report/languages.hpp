// Words a finding for a kernel that is written in Python: with Triton's or Numba's names, and saying which code is the
// compiler's and not the user's.
#pragma once

#include <string>

#include "gridlock/report.hpp"
#include "sim/check/race.hpp"
#include "sim/report/legend.hpp"

namespace gridlock::sim {

/// Replaces CUDA's names for barriers, fences and atomics.
std::string translated_advice(std::string advice, Language language);
void translate(Finding& finding, Language language);

void explain_generated_code(const Legend& legend, const Race& race, Finding& finding);
void explain_generated_code(const Legend& legend, const Fault& fault, Finding& finding);

}  // namespace gridlock::sim
