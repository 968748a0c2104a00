#include "sim/cuda/host/turns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <vector>

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/shared_pages.hpp"

namespace gridlock::sim::cuda {
namespace {

using namespace std::chrono_literals;
using Place = ProgramThread::Place;

constexpr std::chrono::microseconds kLookAgain = 100us;

const ProgramThread* next_caller = nullptr;

/// A thread that computes for longer than this between two calls is not waited for. Registered memory is open to it
/// while the device runs, so then it is worth waiting longer.
std::chrono::microseconds usual_grace() {
  return shared_pages().has_registered() ? 250ms : 5ms;
}

std::chrono::nanoseconds cpu_time_of(const ProgramThread& thread) {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(thread.handle, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool is_runnable(const ProgramThread& thread) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/self/task/{}/stat", thread.id)), status);
  const std::size_t name_ends = status.rfind(") ");
  return name_ends != std::string::npos && (status[name_ends + 2] == 'R' || status[name_ends + 2] == 'D');
}

bool has_settled(ProgramThread& thread, std::chrono::microseconds grace) {
  // Asking the system costs more than a call does, and most threads sleep through the whole program.
  constexpr unsigned kLooksAtASleeper = 16;
  if (thread.id == 0) return false;
  if (thread.runs_host_functions && thread.place != Place::outside) return !device().has_due_host_function();
  if (thread.blocked_on || thread.place != Place::outside) return true;
  const std::chrono::nanoseconds now = cpu_time_of(thread);
  if (!thread.first_cpu_time) thread.first_cpu_time = now;
  if (now - *thread.first_cpu_time > grace) return true;
  if (std::exchange(thread.last_cpu_time, now) != now) thread.times_found_asleep = 0;
  const bool is_asleep = thread.times_found_asleep >= kLooksAtASleeper || !is_runnable(thread);
  if (!is_asleep || thread.wishes_to_enter) return false;
  ++thread.times_found_asleep;
  return true;
}

bool is_other(const ProgramThread& thread) {
  return &thread != &this_program_thread();
}

const ProgramThread* choose_next_caller() {
  std::vector<unsigned> waiting;
  for (const ProgramThread& thread : program_threads()) {
    if (thread.place == Place::at_turnstile) waiting.push_back(thread.number);
  }
  const unsigned chosen = waiting.size() == 1 ? waiting.front() : device().next_host_thread(waiting);
  return &*std::ranges::find(program_threads(), chosen, &ProgramThread::number);
}

}  // namespace

bool others_have_settled(std::chrono::microseconds grace) {
  return std::ranges::all_of(program_threads(),
                             [&](ProgramThread& thread) { return !is_other(thread) || has_settled(thread, grace); });
}

void let_others_settle() {
  wake_paused();
  do {
    pause_in_runtime(kLookAgain);
  } while (!others_have_settled(usual_grace()));
}

void await_turn() {
  ProgramThread& self = this_program_thread();
  self.place = Place::at_turnstile;
  while (next_caller != &self) {
    if (next_caller == nullptr && others_have_settled(usual_grace())) {
      next_caller = choose_next_caller();
      if (next_caller != &self) wake_paused();
    } else {
      pause_in_runtime(kLookAgain);
    }
  }
  next_caller = nullptr;
  self.place = Place::inside;
  self.first_cpu_time.reset();
  self.times_found_asleep = 0;
}

bool others_may_act(bool even_if_stalled) {
  return std::ranges::any_of(program_threads(), [&](const ProgramThread& thread) {
    return is_other(thread) && !thread.blocked_on && (even_if_stalled || !thread.is_stalled) && thread.actor != kNoHost;
  });
}

std::chrono::nanoseconds cpu_time_of_others() {
  std::chrono::nanoseconds sum{};
  for (const ProgramThread& thread : program_threads()) {
    if (thread.id != 0 && thread.place == Place::outside && !thread.blocked_on && is_other(thread))
      sum += cpu_time_of(thread);
  }
  return sum;
}

}  // namespace gridlock::sim::cuda
