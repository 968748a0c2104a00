#include "sim/cuda/host/waits.hpp"

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/host_functions.hpp"
#include "sim/cuda/host/turns.hpp"
#include "sim/cuda/host/watch.hpp"

namespace gridlock::sim::cuda {
namespace {

bool try_to_finish(std::span<const WorkId> work) {
  const bool is_beside_others = !is_exiting() && others_may_act();
  return run_device([&] { return is_beside_others ? device().wait_beside_others(work) : device().wait(work); });
}

}  // namespace

void await(std::span<const WorkId> work) {
  if (is_in_host_function()) end_run("the program exited from a host function that a stream was running");
  ProgramThread& self = this_program_thread();
  while (!try_to_finish(work)) {
    if (is_exiting()) {
      drop_host_functions();
      continue;
    }
    if (device().is_late()) device().end_for_lack_of_time();
    self.is_stalled = true;
    start_host_functions();
    let_others_settle();
  }
  // What it has run may be what they wait for.
  for (ProgramThread& thread : program_threads()) {
    thread.is_stalled = false;
  }
  start_host_functions();
}

void await_all() {
  await(device().unawaited());
}

bool poll(std::span<const WorkId> work) {
  const bool is_done = run_device([&] { return device().query(work); });
  if (start_host_functions()) let_others_settle();
  return is_done;
}

Work host_function(std::function<void()> function) {
  return work::HostFunction{std::move(function)};
}

}  // namespace gridlock::sim::cuda
