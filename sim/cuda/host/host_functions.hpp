// Host functions run on a thread of their own, as with a GPU. That thread also keeps the device going while the
// program's threads block or spin, since they may be waiting for such a function.
#pragma once

#include <cstddef>

namespace gridlock::sim::cuda {

/// Makes sure that the thread runs, if any host function is queued. Returns whether one is due.
bool start_host_functions();

/// At exit, when what they would touch is gone. A GPU does not wait for them either.
void drop_host_functions();

/// Before the device makes way for another. It does not wait long for a function that is stuck.
void dismiss_serving_thread();

/// Needs no lock.
bool is_in_host_function();

}  // namespace gridlock::sim::cuda
