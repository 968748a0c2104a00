#include "sim/cuda/host/waits.hpp"

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/host_functions.hpp"
#include "sim/cuda/host/turns.hpp"
#include "sim/cuda/host/watch.hpp"

namespace gridlock::sim::cuda {
namespace {

/// The threads that wait may have been given what they wait for.
void note_progress() {
  for (ProgramThread& thread : program_threads()) {
    thread.is_stalled = false;
  }
}

// Kernels count as hung only once every other thread is blocked or has found itself stalled too.
bool try_to_finish(std::span<const WorkId> work) {
  ProgramThread& self = this_program_thread();
  const bool is_beside_others = !is_exiting() && others_may_act(/*even_if_stalled=*/!self.is_stalled);
  const std::size_t unfinished = device().host_accesses().unfinished_work();
  const bool is_done =
      run_device([&] { return is_beside_others ? device().wait_beside_others(work) : device().wait(work); });
  if (is_done || device().host_accesses().unfinished_work() != unfinished) note_progress();
  self.is_stalled = !is_done;
  return is_done;
}

}  // namespace

void await(std::span<const WorkId> work) {
  while (!try_to_finish(work)) {
    if (is_exiting()) {
      drop_host_functions();
      continue;
    }
    if (device().is_late()) device().end_for_lack_of_time();
    start_host_functions();
    let_others_settle();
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

void let_device_run() {
  if (!device().host_accesses().has_unfinished_code()) return;
  run_device([] { device().advance(/*is_polled=*/false); });
  if (start_host_functions()) let_others_settle();
}

Work host_function(std::function<void()> function) {
  return work::HostFunction{std::move(function)};
}

}  // namespace gridlock::sim::cuda
