// What the device asks of whoever runs it. The device itself only runs: it words nothing, and searches nothing.
#pragma once

#include <span>

#include "sim/device/epoch.hpp"

namespace gridlock::sim {

/// Thrown when the run cannot go on. The device also throws Unsupported.
struct RunEnds {
  Ending ending;
};

class Supervisor {
 public:
  /// For the Checker of a new epoch.
  [[nodiscard]] virtual Checker::Advice advice() const = 0;

  /// Gives the current epoch its Driver.
  virtual void make_driver() = 0;

  /// The current epoch is empty, and work that a schedule could matter to is about to start. It may come again.
  virtual void on_epoch_start() = 0;

  /// The current epoch is about to be dropped.
  virtual void on_epoch_end() = 0;

  /// This kernel has yet to take its first step.
  virtual void on_launch(const work::Kernel& kernel, const HostCall& call) = 0;

  /// The running kernels cannot finish. True if the program is to go on without them.
  virtual bool gives_up_kernels(Ending ending) = 0;

  /// `copy` is what the host has just been given of `source`, some of which nothing wrote.
  virtual void on_unwritten_bytes(const Bytes& source, std::span<std::byte> copy, const HostCall& call) = 0;

  /// Under a literal schedule it is asked before a kernel starts. True if it has run the ready kernels itself.
  virtual bool runs_ready_kernels() = 0;

 protected:
  ~Supervisor() = default;
};

}  // namespace gridlock::sim
