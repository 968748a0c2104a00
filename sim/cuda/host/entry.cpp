#include "sim/cuda/host/entry.hpp"

#include <pthread.h>

#include <atomic>
#include <ctime>

#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/host/watch.hpp"

namespace gridlock::sim::cuda {
namespace {

std::atomic<bool> is_following{true};

// Not on the heap, where it might share a guarded page with registered memory.
pthread_cond_t news = PTHREAD_COND_INITIALIZER;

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
  const std::chrono::nanoseconds until = std::chrono::steady_clock::now().time_since_epoch() + most;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(until);
  const timespec deadline{.tv_sec = seconds.count(), .tv_nsec = (until - seconds).count()};
  renew_guards();
  shared_pages().close_edges();
  pthread_cond_clockwait(&news, runtime_lock().native_handle(), CLOCK_MONOTONIC, &deadline);
  on_entering_runtime();
}

void wake_paused() {
  pthread_cond_broadcast(&news);
}

}  // namespace gridlock::sim::cuda
