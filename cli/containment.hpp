// Whatever goes wrong in a command, it ends in a message and an exit status.
#pragma once

#include <functional>

#include "cli/commands.hpp"

namespace gridlock::cli {

/// Prints what `command` throws.
ExitStatus status_of(const std::function<ExitStatus()>& command);

/// What `command` cannot check gets its report files too.
ExitStatus reporting_unsupported(const Outputs& outputs, std::uint64_t seed,
                                 const std::function<ExitStatus()>& command);

/// A kernel file's code runs in the simulator's process, and could end that with any status. So for such a target,
/// `command` runs in a fork. Throws sim::Unsupported if it does not return from there.
ExitStatus safe_from(const Target& target, const std::function<ExitStatus()>& command);

}  // namespace gridlock::cli
