// Runs a kernel on the simulator under many schedules.
#pragma once

#include "gridlock/buffer.hpp"
#include "gridlock/detail/kernel_call.hpp"
#include "gridlock/kernel.hpp"
#include "gridlock/options.hpp"
#include "gridlock/report.hpp"

namespace gridlock {

/// `kernel` is a function or a lambda that changes nothing on the host; `args` are Buffers and plain values.
/// Throws InputError for a launch that the device refuses, and rethrows what the kernel or the invariant throws.
template <class Kernel, class... Args>
[[nodiscard]] Report check(const Kernel& kernel, const Launch& launch, const Options& options, const Args&... args) {
  return detail::check_call(detail::bind_kernel(kernel, args...), launch, options);
}

}  // namespace gridlock
