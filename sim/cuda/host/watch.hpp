// Decides which of the host's accesses must be seen, and what is done about each that is. All needs the runtime's lock.
//
// A page is closed whenever new work might touch it. At the first trap the device runs as far as it can, which shows
// what that work touches. Pages that cannot race then open again, and in the others each access is checked by itself.
#pragma once

#include <chrono>
#include <optional>
#include <type_traits>

#include "sim/cuda/host/shared_pages.hpp"
#include "sim/cuda/host/touch.hpp"

namespace gridlock::sim::cuda {

/// Opens or closes pages to suit what has happened in the runtime.
void renew_guards();
void stop_watching();

/// For an inner run that is over, although the program's code goes on.
void stop_watching_run();

/// The device is about to make way for another, whose allocations will be followed from the first.
void forget_watched_pages();

/// For each way into the runtime.
void check_unseen_stores();

/// A thread has released what it did so far, so its later accesses must be told from those.
void end_sampling();

/// While it lasts, the runtime serves a call. What it touches of shared memory, it touches through the program's
/// pointers.
class ServedCall {
 public:
  ServedCall();
  ServedCall(const ServedCall&) = delete;
  ServedCall& operator=(const ServedCall&) = delete;
  ~ServedCall();
};

/// For a trap inside the runtime. It does nothing outside a ServedCall.
void check_on_programs_behalf(const Touch& touch);

/// Checks an access that is about to be made, unless it cannot race. Returns whether its pages now allow it.
bool meet(const Touch& touch);

/// Whether the access cannot race, in which case its pages now allow it. It checks nothing.
bool make_way_for_system_call(const Touch& touch);

/// While it lasts, the simulator can reach all memory.
class DeviceRun {
 public:
  DeviceRun();
  DeviceRun(const DeviceRun&) = delete;
  DeviceRun& operator=(const DeviceRun&) = delete;
  ~DeviceRun();

  /// Ends the run if another thread could have touched open pages meanwhile.
  void require_undisturbed() const;

 private:
  bool served_call_;
  std::optional<std::chrono::nanoseconds> cpu_time_of_others_;
};

/// For every call of the device that may run work.
template <class Run>
bool run_device(const Run& run) {
  const DeviceRun running;
  bool is_done = true;
  if constexpr (std::is_void_v<std::invoke_result_t<Run>>) {
    run();
  } else {
    is_done = run();
  }
  running.require_undisturbed();
  return is_done;
}

}  // namespace gridlock::sim::cuda
