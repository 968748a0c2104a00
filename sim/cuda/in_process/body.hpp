// Calls the body of a `check_cuda`, and gets out of it when its run is over.
//
// The usual way is an exception from its next call of the runtime. After a crash or `exit`, or if it makes no call,
// it is left by a jump, which runs none of its destructors.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>

#include "sim/base/deadline.hpp"

namespace gridlock::sim::cuda {

struct BodyEnding {
  bool has_returned_false = false;
  bool is_overdue = false;
  std::exception_ptr exception{};
};

/// There must be an inner run. The runtime's lock is not held.
BodyEnding call_body(const std::function<bool()>& body, Deadline::Seconds time_limit);

/// On any thread.
bool is_body_running();

/// Whether this thread is in a body, and no thread that the body has started could be using its stack.
bool can_leave_body();

/// Throws if `can_leave_body`, and nothing in the body would stop the exception.
void unwind_body();

/// It needs `can_leave_body`, and gives up the runtime's lock.
[[noreturn]] void jump_out_of_body();

/// The run is over, so a body that makes no more calls is given only a moment.
void hurry_body();

/// A finding at the current line. `how` follows "the body".
void report_end_of_body(std::string code, const std::string& how);

/// Whether a frame of this thread's stack is of what called the body.
bool is_beyond_body(std::uintptr_t frame);

}  // namespace gridlock::sim::cuda
