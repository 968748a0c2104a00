#include "sim/cuda/host/host_functions.hpp"

#include <algorithm>
#include <system_error>

#include "sim/base/deadline.hpp"
#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/turns.hpp"
#include "sim/cuda/host/watch.hpp"

namespace gridlock::sim::cuda {
namespace {

using namespace std::chrono_literals;
using HostFunction = VirtualDevice::HostFunction;

constexpr std::string_view kServingHostFunctions = "a host function";

const ProgramThread* serving_thread = nullptr;
std::optional<HostFunction> running_function;
thread_local bool runs_host_function = false;

/// Empty once there are no more.
std::optional<HostFunction> next_host_function() {
  // Long enough that a program which goes on to wait seldom gets here, so that its schedule does not hang on timing.
  constexpr std::chrono::microseconds kPatience = 50ms;
  constexpr std::chrono::microseconds kLongestRest = 16ms;
  std::chrono::microseconds rest = 500us;
  while (!is_exiting() && !is_run_over() && device().unfinished_host_functions() != 0) {
    if (std::optional<HostFunction> function = device().take_host_function()) return function;
    pause_in_runtime(rest);
    const bool is_anyone_calling = std::ranges::any_of(program_threads(), [](const ProgramThread& thread) {
      return thread.place == ProgramThread::Place::at_turnstile;
    });
    if (is_exiting() || is_run_over() || device().has_due_host_function() || is_anyone_calling ||
        !others_have_settled(kPatience))
      continue;
    run_device([] { device().advance(/*is_polled=*/false); });
    rest = std::min(2 * rest, kLongestRest);
  }
  return std::nullopt;
}

void finish_running_function() {
  if (!running_function) return;
  for (ProgramThread& thread : program_threads()) {
    if (thread.actor == running_function->actor) thread.actor = kNoHost;
  }
  device().finish(*running_function);
  running_function.reset();
  end_sampling();
  wake_paused();
}

void retire(ProgramThread& self) {
  if (serving_thread == &self) serving_thread = nullptr;
  remove_thread(self);
  wake_paused();
}

void* serve_host_functions(void* entry) {
  ProgramThread& self = *static_cast<ProgramThread*>(entry);
  {
    const std::scoped_lock lock(runtime_lock());
    become(self);
  }
  while (true) {
    std::function<void()> run;
    enter(kServingHostFunctions, [&] {
      if (serving_thread != &self) return;
      finish_running_function();
      running_function = next_host_function();
      if (!running_function) return retire(self);
      self.actor = running_function->actor;
      self.first_cpu_time.reset();
      self.times_found_asleep = 0;
      run = running_function->run;
    });
    if (!run) {
      if (is_followed()) enter(kServingHostFunctions, [&] { retire(self); });
      return nullptr;
    }
    runs_host_function = true;
    run();
    runs_host_function = false;
  }
}

}  // namespace

bool start_host_functions() {
  if (!has_device() || is_exiting() || device().unfinished_host_functions() == 0) return false;
  if (serving_thread == nullptr) {
    ProgramThread& entry = add_thread(/*runs_host_functions=*/true);
    serving_thread = &entry;
    pthread_t thread{};
    const int error = pthread_create(&thread, nullptr, serve_host_functions, &entry);
    if (error != 0) throw std::system_error(error, std::generic_category(), "a thread for host functions");
    pthread_detach(thread);
  }
  if (!device().has_due_host_function()) return false;
  wake_paused();
  return true;
}

void drop_host_functions() {
  finish_running_function();
  while (const std::optional<HostFunction> function = device().take_host_function()) {
    device().finish(*function);
  }
}

void dismiss_serving_thread() {
  const Deadline deadline(kTimeToAnswer);
  while (serving_thread != nullptr && !deadline.has_passed()) {
    wake_paused();
    pause_in_runtime(1ms);
  }
  serving_thread = nullptr;
  running_function.reset();
}

bool is_in_host_function() {
  return runs_host_function;
}

}  // namespace gridlock::sim::cuda
