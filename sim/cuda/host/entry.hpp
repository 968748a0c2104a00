// The way into the runtime for a thread of the program, whether by a call, a trap or a function that we stand in for.
#pragma once

#include <pthread.h>

#include <chrono>
#include <mutex>
#include <string_view>

#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {

/// Whether this thread's synchronization and accesses are the program's, and so are to be followed.
bool is_followed();

/// For a copy of the process that must not use its parent's device.
void stop_following();

/// Takes the runtime's lock. While it waits, other threads know that this one is about to act.
std::unique_lock<std::recursive_mutex> lock_runtime();

/// The same, but it gives up if the lock's holder waits for this thread to end.
std::unique_lock<std::recursive_mutex> lock_runtime_unless_joined();

/// For the lock's holder. The fork for a snapshot runs the program's fork handlers, and OpenBLAS's joins its threads.
int join_from_runtime(pthread_t thread, void** result);

// InRuntime calls these, under the lock.
void on_entering_runtime();
void on_leaving_runtime();

/// Runs `body` in the runtime, outside any call of CUDA's. An exception ends the run. The lock must be held once, as a
/// pause gives it up only once.
template <class Body>
void enter_with_lock(std::string_view what, const Body& body) {
  const InRuntime in_runtime(what);
  try {
    body();
  } catch (...) {
    stop_run_by_exception();
  }
}

template <class Body>
void enter(std::string_view what, const Body& body) {
  if (const std::unique_lock lock = lock_runtime_unless_joined()) enter_with_lock(what, body);
}

/// Lets other threads into the runtime, until one of them calls `wake_paused` or the time is up.
void pause_in_runtime(std::chrono::microseconds most);
void wake_paused();

}  // namespace gridlock::sim::cuda
