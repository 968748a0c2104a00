// The schedule that this process runs: its request, its device, and how it ends.
#pragma once

#include <mutex>
#include <string>

#include "sim/program/virtual_device.hpp"

namespace gridlock::sim::cuda {

/// Held for the length of each call from the program. All below needs it.
std::recursive_mutex& runtime_lock();

/// A run that ends before the process does. While there is one, all below is about it.
struct InnerRun {
  InnerRun(const RunRequest& request, HostServices services)
      : options(request.options), device(request, std::move(services)) {}

  Options options;
  VirtualDevice device;
  std::optional<RunResult> result{};  ///< Set once it is over.
};

/// Null if there is none.
InnerRun*& inner_run();
bool is_run_over();

/// What the process's own device has, its store of code included.
HostServices services_of_process();
unsigned gpus_of_process();

/// The program has made a check of its own, and judges the result by itself.
void note_inner_check(std::uint64_t launches);

const Options& run_options();

/// Made on first use.
VirtualDevice& device();
bool has_device();

/// As on a GPU, a fork cannot use a device that its parent had begun to use.
bool is_fork_of_device_user();

/// `main` is over, and the work that it left queued is running.
bool is_exiting();

/// Sends what is known so far, in case the program ends without running its exit handlers.
void send_interim_result();

/// Sends the result of a program that is about to die by its own fault.
void send_result_of_crash();

/// An inner run that stops at its first finding is over once it has one.
void stop_inner_run_at_finding();

/// Sends the result and ends the process. A `reason` makes the run inconclusive. An inner run is only marked as over.
void stop_run(const std::string& reason = {});

/// The same, for the exception that is being handled.
void stop_run_by_exception();

/// For where the program cannot go on, even in an inner run.
[[noreturn]] void end_process(const std::string& reason = {});

}  // namespace gridlock::sim::cuda
