// How a thread of the host waits for queued work, and what it learns by that.
#pragma once

#include <functional>
#include <span>

#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

// Other threads may call the runtime during any of these four, so keep no reference into its tables across them.
void await(std::span<const WorkId> work);

/// For all that has been queued, on every device.
void await_all();

/// Whether the work is done. Asking again and again makes it so.
bool poll(std::span<const WorkId> work);

/// Runs what can run of the queued kernels, but orders nothing.
void let_device_run();

/// Work that calls a function of the program.
Work host_function(std::function<void()> function);

}  // namespace gridlock::sim::cuda
