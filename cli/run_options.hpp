// The options of a check, from a command line and the files that it names.
#pragma once

#include "cli/commands.hpp"

namespace gridlock::cli {

/// With the suppressions and the baseline read in.
Options options_of(const RunCommand& command);

}  // namespace gridlock::cli
