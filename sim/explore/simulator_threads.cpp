#include "sim/explore/simulator_threads.hpp"

#include <unistd.h>

#include <chrono>
#include <exception>
#include <future>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

namespace gridlock::sim {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kTicksToComeBack = 2;

struct Ended {
  bool wrecked = false;
  std::exception_ptr exception;
};

void job_main(const Subject& subject, const SimulatorWork& work, unsigned job, std::promise<Ended> promise) {
  Ended ended;
  std::optional<Simulator> simulator;
  try {
    work(simulator.emplace(subject), job);
  } catch (...) {
    ended.exception = std::current_exception();
  }
  const bool wrecked = simulator && simulator->front_end().is_wrecked();
  simulator.reset();
  ended.wrecked = wrecked;
  promise.set_value(std::move(ended));
  // At thread exit Boost.Fiber would walk the fibers that the overflow destroyed.
  while (wrecked) {  // NOLINT(bugprone-infinite-loop)
    pause();
  }
}

}  // namespace

void run_on_simulator_threads(const Subject& subject, unsigned jobs, const Deadline& deadline,
                              const SimulatorWork& work, const std::function<void()>& while_waiting) {
  std::vector<std::pair<std::jthread, std::future<Ended>>> threads;
  for (unsigned job = 0; job < jobs; ++job) {
    std::promise<Ended> promise;
    std::future<Ended> future = promise.get_future();
    threads.emplace_back(std::jthread(job_main, std::cref(subject), std::cref(work), job, std::move(promise)),
                         std::move(future));
  }
  std::exception_ptr first_exception;
  // The one that is awaited may itself be waiting for another.
  const auto interrupt_all = [&] {
    for (auto& [thread, future] : threads) {
      if (future.valid()) pthread_kill(thread.native_handle(), kInterruptSignal);
    }
  };
  unsigned ticks_late = 0;
  for (auto& [thread, future] : threads) {
    while (future.wait_for(100ms) != std::future_status::ready) {
      if (deadline.has_passed() && ++ticks_late > kTicksToComeBack) interrupt_all();
      if (while_waiting) while_waiting();
    }
    const Ended ended = future.get();
    if (ended.wrecked) thread.detach();
    if (!first_exception) first_exception = ended.exception;
  }
  if (first_exception) std::rethrow_exception(first_exception);
}

}  // namespace gridlock::sim
