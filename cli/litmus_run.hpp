// `gridlock run` on a litmus test.
#pragma once

#include "cli/commands.hpp"

namespace gridlock::cli {

ExitStatus run_litmus_test(const RunCommand& command);

}  // namespace gridlock::cli
