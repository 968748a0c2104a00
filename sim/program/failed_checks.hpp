// A program's own check of its results has failed.
#pragma once

#include <string_view>

#include "sim/search/run_result.hpp"

namespace gridlock::sim {

/// Gives `failure` its fix and adds it, unless the baseline has it. `detail` goes into its fingerprint.
void add_failed_check(Finding failure, std::string_view detail, const RunRequest& request, RunResult& result);

}  // namespace gridlock::sim
