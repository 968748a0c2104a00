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

/// Kernels in one stream, each after the first a dependent launch. One may start once every block of the kernel before
/// it has called `cudaTriggerProgrammaticLaunchCompletion` or exited, or at any later time.
class Chain {
 public:
  template <class Kernel, class... Args>
  Chain(const Kernel& kernel, const Launch& launch, const Args&... args)
      : call_(detail::bind_kernel(kernel, args...)), launch_(launch) {}

  template <class Kernel, class... Args>
  [[nodiscard]] Chain then(const Kernel& kernel, const Launch& launch, const Args&... args) const {
    Chain longer = *this;
    detail::add_dependent(longer.call_, kernel, launch, args...);
    return longer;
  }

  [[nodiscard]] const detail::KernelCall& call() const { return call_; }
  [[nodiscard]] const Launch& first_launch() const { return launch_; }

 private:
  detail::KernelCall call_;
  Launch launch_;
};

/// A schedule numbers the blocks on from one kernel to the next.
[[nodiscard]] inline Report check(const Chain& chain, const Options& options = {}) {
  return detail::check_call(chain.call(), chain.first_launch(), options);
}

}  // namespace gridlock
