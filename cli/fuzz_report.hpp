// What `fuzz` prints.
#pragma once

#include <string>

#include "gpu/fuzz/tally.hpp"

namespace gridlock::cli {

std::string disagreement_text(const fuzz::SavedDisagreement& saved);

/// The table of features, of instructions too if asked, and the totals.
std::string conformance_text(const fuzz::Tally& tally, bool lists_instructions);

}  // namespace gridlock::cli
