// What /proc says of a process.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace gridlock::sim {

/// False for one that has ended, even if nobody has waited for it yet.
bool is_running(pid_t process);

/// Empty if it has ended.
std::vector<std::string> command_of(pid_t process);

/// The variable's value in this process, or else in the nearest ancestor that was started with it.
std::optional<std::string> value_here_or_in_ancestor(const char* variable);

}  // namespace gridlock::sim
