// The report of a program that cannot be run a second time.
#pragma once

#include "sim/search/target.hpp"

namespace gridlock::sim {

/// Those that its snapshots have explained, and then the others.
std::vector<Explained> findings_in(const RunResult& result);

SearchReport report_of_only_run(RunResult result, const Options& options, std::string target);

}  // namespace gridlock::sim
