#include "sim/cuda/host/entry.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <ctime>

#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/host/watch.hpp"

namespace gridlock::sim::cuda {
namespace {

std::atomic<bool> is_following{true};
std::atomic<pthread_t> joined_by_runtime{};

// Not on the heap, where it might share a guarded page with registered memory.
pthread_cond_t news = PTHREAD_COND_INITIALIZER;

timespec deadline_after(std::chrono::microseconds most) {
  const std::chrono::nanoseconds until = std::chrono::steady_clock::now().time_since_epoch() + most;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(until);
  return {.tv_sec = seconds.count(), .tv_nsec = (until - seconds).count()};
}

}  // namespace

bool is_followed() {
  return !is_in_runtime() && !is_own_thread() && is_following.load(std::memory_order_relaxed);
}

void stop_following() {
  is_following = false;
  stop_watching();
}

std::unique_lock<std::recursive_mutex> lock_runtime() {
  std::unique_lock lock(runtime_lock(), std::try_to_lock);
  if (lock) return lock;
  note_wish_to_enter();
  lock.lock();
  return lock;
}

std::unique_lock<std::recursive_mutex> lock_runtime_unless_joined() {
  if (std::unique_lock lock(runtime_lock(), std::try_to_lock); lock) return lock;
  note_wish_to_enter();
  while (joined_by_runtime != pthread_self()) {
    const timespec deadline = deadline_after(std::chrono::milliseconds(2));
    if (pthread_mutex_clocklock(runtime_lock().native_handle(), CLOCK_MONOTONIC, &deadline) == 0) {
      return {runtime_lock(), std::adopt_lock};
    }
  }
  return {};
}

int join_from_runtime(pthread_t thread, void** result) {
  joined_by_runtime = thread;
  const int error = pthread_join(thread, result);
  joined_by_runtime = pthread_t{};
  const auto entry = std::ranges::find(program_threads(), thread, &ProgramThread::handle);
  if (error == 0 && entry != program_threads().end()) remove_thread(*entry);
  return error;
}

void on_entering_runtime() {
  if (!is_following) return;
  shared_pages().open_edges();
  note_thread_inside();
  check_unseen_stores();
}

void on_leaving_runtime() {
  if (!is_following) return;
  note_thread_outside();
  renew_guards();
  shared_pages().close_edges();
}

void pause_in_runtime(std::chrono::microseconds most) {
  const timespec deadline = deadline_after(most);
  renew_guards();
  shared_pages().close_edges();
  pthread_cond_clockwait(&news, runtime_lock().native_handle(), CLOCK_MONOTONIC, &deadline);
  on_entering_runtime();
}

void wake_paused() {
  pthread_cond_broadcast(&news);
}

}  // namespace gridlock::sim::cuda
