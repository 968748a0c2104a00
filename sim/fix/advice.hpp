// Puts a fix into words, and what came of trying it.
#pragma once

#include <string_view>

#include "sim/fix/candidates.hpp"

namespace gridlock::sim {

void advise_confirmed(Finding& finding, const Fix& fix, const Evidence& evidence);

/// None of the `tried` fixes worked.
void advise_what_is_known(Finding& finding, const Evidence& evidence, std::size_t tried);

/// The launch is too costly, or the finding too rare, to tell whether a fix works.
void advise_untried(Finding& finding, std::string_view why);

}  // namespace gridlock::sim
