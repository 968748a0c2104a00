#include "sim/base/workers.hpp"

#include <unistd.h>

#include <exception>
#include <future>
#include <utility>
#include <vector>

namespace gridlock::sim {
namespace {

constexpr std::chrono::milliseconds kTick{100};
constexpr unsigned kTicksToComeBack = 2;

struct Ended {
  bool thread_may_end = true;
  std::exception_ptr exception;
};

struct Worker {
  std::future<Ended> ended;
  std::jthread thread;
};

void worker_main(const std::function<void(unsigned)>& work, unsigned number, ThreadKeeper* keeper,
                 std::promise<Ended> promise) {
  std::exception_ptr exception;
  try {
    work(number);
  } catch (...) {
    exception = std::current_exception();
  }
  const bool may_end = keeper == nullptr || keeper->leave_thread();
  promise.set_value({.thread_may_end = may_end, .exception = std::move(exception)});
  while (!may_end) {  // NOLINT(bugprone-infinite-loop)
    pause();
  }
}

/// All of them, since the one that is awaited may itself be waiting for another.
void interrupt_busy_workers(std::vector<Worker>& workers, ThreadKeeper& keeper) {
  for (Worker& worker : workers) {
    if (worker.ended.valid()) keeper.interrupt(worker.thread.native_handle());
  }
}

}  // namespace

void Workers::run(const std::function<void(unsigned)>& work) const {
  if (keeper != nullptr && keeper->stays_on_callers_thread()) return work(0);
  std::vector<Worker> workers(count);
  for (unsigned number = 0; number < count; ++number) {
    std::promise<Ended> promise;
    workers[number].ended = promise.get_future();
    workers[number].thread = std::jthread(worker_main, std::cref(work), number, keeper, std::move(promise));
  }
  std::exception_ptr first_exception;
  unsigned ticks_late = 0;
  for (Worker& worker : workers) {
    while (worker.ended.wait_for(kTick) != std::future_status::ready) {
      if (deadline != nullptr && deadline->has_passed()) ++ticks_late;
      if (keeper != nullptr && ticks_late > kTicksToComeBack) interrupt_busy_workers(workers, *keeper);
      if (while_waiting) while_waiting();
    }
    const Ended ended = worker.ended.get();
    if (!ended.thread_may_end) worker.thread.detach();
    if (!first_exception) first_exception = ended.exception;
  }
  if (first_exception) std::rethrow_exception(first_exception);
}

}  // namespace gridlock::sim
