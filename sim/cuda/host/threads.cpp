#include "sim/cuda/host/threads.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "sim/cuda/host/synchronization.hpp"
#include "sim/cuda/host/unseen_synchronization.hpp"
#include "sim/cuda/process.hpp"

namespace gridlock::sim::cuda {
namespace {

struct ThreadTable {
  std::list<ProgramThread> all{};
  unsigned made = 0;
  bool are_known_to_device = false;
  std::optional<unsigned> first_of_inner_run{};
  bool had_second_thread_outside = false;
};

ThreadTable& thread_table() {
  static ThreadTable table;
  return table;
}

std::atomic<bool> had_second_thread{false};
std::atomic<bool> has_knowledge{false};
std::atomic<unsigned> threads_of_inner_run{0};
thread_local ProgramThread* own_entry = nullptr;
thread_local bool is_of_runtime = false;
thread_local bool has_ended = false;

bool is_of_inner_run(const ProgramThread& thread) {
  return !thread.runs_host_functions && thread.number >= thread_table().first_of_inner_run.value_or(~0U);
}

ProgramThread& new_entry(bool runs_host_functions = false) {
  ProgramThread& thread = thread_table().all.emplace_back();
  thread.number = thread_table().made++;
  thread.runs_host_functions = runs_host_functions;
  if (is_of_inner_run(thread)) ++threads_of_inner_run;
  if (thread.number != 0) had_second_thread = true;
  return thread;
}

void give_actor(HostActors& actors, ProgramThread& thread, Clock known) {
  if (thread.runs_host_functions) return;
  thread.actor =
      thread.number == 0 ? kFirstHost : actors.add({fmt::format("host thread {}", thread.number)}, std::move(known));
  actors.at(thread.actor).is_running = !thread.blocked_on;
}

void set_blocked(ProgramThread& thread, std::optional<HostActors::Object> object) {
  thread.blocked_on = object;
  // A host function counts as running until it returns, since the work behind it has yet to start.
  if (thread.actor == kNoHost || thread.runs_host_functions) return;
  device().host_actors().at(thread.actor).is_running = !object;
}

/// For a thread whose start was not seen: it is taken to know all that any other does.
ProgramThread& adopt_this_thread() {
  ProgramThread& thread = new_entry();
  become(thread);
  if (thread.number != 0) note_unseen_synchronization();
  if (!thread_table().are_known_to_device) return thread;
  Clock known;
  for (const auto& [id, actor] : device().host_actors().all()) {
    known.join(actor.past());
  }
  give_actor(device().host_actors(), thread, std::move(known));
  return thread;
}

}  // namespace

bool has_several_threads() {
  return had_second_thread.load(std::memory_order_relaxed);
}

bool host_knows_something() {
  return has_knowledge.load();
}

bool is_own_thread() {
  return is_of_runtime || has_ended;
}

void become_own_thread() {
  is_of_runtime = true;
}

void note_wish_to_enter() {
  if (own_entry != nullptr) own_entry->wishes_to_enter = true;
}

std::list<ProgramThread>& program_threads() {
  return thread_table().all;
}

ProgramThread& this_program_thread() {
  return own_entry != nullptr ? *own_entry : adopt_this_thread();
}

HostActors* host_actors() {
  const ProgramThread& self = this_program_thread();
  if (!has_device()) return nullptr;
  HostActors& actors = device().host_actors();
  if (!std::exchange(thread_table().are_known_to_device, true)) {
    actors.can_synchronize_unseen = can_synchronize_unseen;
    actors.at(kFirstHost).is_running = false;
    for (ProgramThread& thread : program_threads()) {
      give_actor(actors, thread, {});
    }
  }
  actors.current = self.actor;
  return &actors;
}

ProgramThread& add_thread(bool runs_host_functions) {
  HostActors* const actors = host_actors();
  ProgramThread& thread = new_entry(runs_host_functions);
  if (actors != nullptr) give_actor(*actors, thread, actors->caller().past());
  return thread;
}

void become(ProgramThread& thread) {
  // Its destructor runs however the thread ends, and after those of `thread_local` objects.
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* /*entry*/) { end_this_thread(); });
    return made;
  }();
  own_entry = &thread;
  thread.handle = pthread_self();
  thread.id = gettid();
  pthread_setspecific(key, &thread);
}

void remove_thread(ProgramThread& thread) {
  if (is_of_inner_run(thread)) --threads_of_inner_run;
  if (thread.actor != kNoHost) device().host_actors().remove(thread.actor);
  if (&thread == own_entry) {
    own_entry = nullptr;
    has_ended = true;
  }
  program_threads().remove_if([&](const ProgramThread& each) { return &each == &thread; });
}

// Threads are numbered alike in each run, and those that have ended are forgotten.
void move_threads_to_inner_run() {
  ThreadTable& table = thread_table();
  for (ProgramThread& thread : table.all) {
    thread.outer_actor = std::exchange(thread.actor, kNoHost);
  }
  table.had_second_thread_outside = had_second_thread;
  table.made = table.all.empty() ? 0 : table.all.back().number + 1;
  table.first_of_inner_run = table.made;
  table.are_known_to_device = false;
  threads_of_inner_run = 0;
  had_second_thread = table.all.size() > 1;
}

void move_threads_back() {
  ThreadTable& table = thread_table();
  HostActors& actors = device().host_actors();
  std::vector<HostId> ended;
  for (const auto& [id, actor] : actors.all()) {
    if (id != kFirstHost && std::ranges::count(table.all, id, &ProgramThread::outer_actor) == 0) ended.push_back(id);
  }
  for (const HostId id : ended) {
    actors.remove(id);
  }
  const HostId caller = this_program_thread().outer_actor;
  const Clock known = actors.at(caller != kNoHost ? caller : kFirstHost).past();
  for (ProgramThread& thread : table.all) {
    thread.actor = std::exchange(thread.outer_actor, kNoHost);
    if (thread.actor == kNoHost) give_actor(actors, thread, known);
    set_blocked(thread, thread.blocked_on);
  }
  table.first_of_inner_run.reset();
  table.are_known_to_device = true;
  threads_of_inner_run = 0;
  had_second_thread = table.had_second_thread_outside || table.all.size() > 1;
}

AsOwnThread::AsOwnThread(bool is_own) : was_own_(std::exchange(is_of_runtime, is_own)) {}

AsOwnThread::~AsOwnThread() {
  is_of_runtime = was_own_;
}

bool has_thread_of_inner_run() {
  return threads_of_inner_run != 0;
}

void forget_other_threads() {
  // Another thread may have been changing the table, or holding the lock.
  new (&thread_table()) ThreadTable;
  new (&runtime_lock()) std::recursive_mutex;
  own_entry = nullptr;
  had_second_thread = false;
}

void block_on(HostActors::Object object) {
  set_blocked(this_program_thread(), object);
}

void wake_threads_blocked_on(HostActors::Object object) {
  for (ProgramThread& thread : program_threads()) {
    if (thread.blocked_on == object) set_blocked(thread, std::nullopt);
  }
}

void note_thread_inside() {
  ProgramThread& self = this_program_thread();
  host_actors();
  if (self.blocked_on) set_blocked(self, std::nullopt);
  if (self.place == ProgramThread::Place::outside) self.place = ProgramThread::Place::inside;
  self.wishes_to_enter = false;
}

void note_thread_outside() {
  if (own_entry != nullptr) own_entry->place = ProgramThread::Place::outside;
  has_knowledge = has_device() && !device().host_actors().is_blank();
}

}  // namespace gridlock::sim::cuda
