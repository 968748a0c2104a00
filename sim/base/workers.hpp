// The one pool of worker threads.
#pragma once

#include <functional>
#include <thread>

#include "sim/base/deadline.hpp"

namespace gridlock::sim {

/// For work that keeps state on each worker's thread, or runs code that may never come back.
class ThreadKeeper {
 public:
  virtual ~ThreadKeeper() = default;

  /// The one worker must be the thread that asks for the work.
  [[nodiscard]] virtual bool stays_on_callers_thread() const { return false; }

  /// Called on a worker's thread after its work. False if the thread is so damaged that it must never end.
  virtual bool leave_thread() { return true; }

  /// Called again and again for a worker that is still busy well after the deadline.
  virtual void interrupt(std::thread::native_handle_type /*worker*/) {}
};

struct Workers {
  unsigned count = 1;
  ThreadKeeper* keeper = nullptr;
  const Deadline* deadline = nullptr;
  std::function<void()> while_waiting{};  ///< Called about ten times a second, on the caller's thread.

  /// Calls `work` once on each worker, with its number. Rethrows the exception of the lowest that threw.
  void run(const std::function<void(unsigned worker)>& work) const;
};

}  // namespace gridlock::sim
