// What the way in which a checked program or command has ended means.
#pragma once

#include <functional>
#include <optional>

#include "sim/base/deadline.hpp"
#include "sim/os/process.hpp"
#include "sim/search/run_result.hpp"

namespace gridlock::sim {

/// For `Process::should_stop`. Once `condition` holds it calls `ask`, and gives the processes a moment to answer.
std::function<bool()> stop_after_asking(StopCondition condition, std::function<void()> ask);

/// Notes in `result` that it ran out of time or was killed from outside, if so. `what` is "program" or "command".
bool was_ended_from_outside(const ProcessResult& process, const Options& options, std::string_view what,
                            RunResult& result);

/// For a crash, or an exit status other than 0.
Finding ending_finding(const ProcessResult& process, std::string message, std::string fix);

}  // namespace gridlock::sim
