// Where in the program a call to the runtime came from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/call_stack.hpp"
#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

/// The addresses of the calls that led here, innermost first.
using Frames = std::vector<std::uintptr_t>;
Frames frames_from_here();
HostCall call_at(Frames frames, std::string function);

/// Notes the calling thread's return addresses. They become lines only if a report asks.
HostCall call_from_here(std::string function);

/// The call that this thread is being served for.
HostCall this_call();

/// For an interpreter, whose stack says nothing of its program. It holds for this thread.
void set_lines_of_calls(CallStack lines);

}  // namespace gridlock::sim::cuda
