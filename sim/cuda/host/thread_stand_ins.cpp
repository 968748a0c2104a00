// POSIX threads, which the threads, locks and condition variables of C++ are made of too.
#include <cxxabi.h>
#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <vector>

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/imports.hpp"
#include "sim/cuda/host/synchronization.hpp"
#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/host/traps.hpp"
#include "sim/cuda/host/watch.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr std::string_view kThreadCall = "a function of POSIX threads";

struct ThreadStart {
  void* (*run)(void*) = nullptr;
  void* argument = nullptr;
  ProgramThread* thread = nullptr;  ///< Null for one of the runtime's own.
};

void* run_thread(void* erased) {
  const ThreadStart start = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(erased));
  if (start.thread == nullptr) {
    become_own_thread();
  } else {
    const std::scoped_lock lock(runtime_lock());
    become(*start.thread);
  }
  return start.run(start.argument);
}

int create_thread(pthread_t* handle, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
  const auto start = [&](ProgramThread* thread) {
    auto owned = std::make_unique<ThreadStart>(ThreadStart{.run = run, .argument = argument, .thread = thread});
    const int error = pthread_create(handle, attributes, run_thread, owned.get());
    if (error == 0) std::ignore = owned.release();
    return error;
  };
  if (!is_followed()) return start(nullptr);
  int error = 0;
  enter(kThreadCall, [&] {
    redirect_imports();
    ProgramThread& thread = add_thread();
    error = start(&thread);
    if (error != 0) return remove_thread(thread);
    thread.handle = *handle;
    end_sampling();
  });
  return error;
}

int join_thread(pthread_t handle, void** result) {
  if (is_in_runtime()) return join_from_runtime(handle, result);
  if (is_followed()) {
    enter(kThreadCall, [&] {
      if (std::ranges::count(program_threads(), handle, &ProgramThread::handle) != 0) block_on(handle);
    });
  }
  const int error = pthread_join(handle, result);
  resume_after(handle);
  return error;
}

template <auto kJoin, class... More>
int try_to_join(pthread_t handle, void** result, More... more) {
  const int error = kJoin(handle, result, more...);
  if (error == 0) acquire(handle);
  return error;
}

template <auto kTake, class Lock, class... More>
int take(Lock* lock, More... more) {
  const int error = kTake(lock, more...);
  if (error == 0) acquire(object_at(lock));
  return error;
}

template <auto kGive, class Lock>
int give(Lock* lock) {
  release(object_at(lock));
  return kGive(lock);
}

// Readers order nothing among themselves. They release into an object of their own, which only writers acquire.
thread_local std::vector<const pthread_rwlock_t*> locks_held_to_write;

HostActors::Object readers_of(const pthread_rwlock_t* lock) {
  return object_at(lock) + 1;
}

template <auto kTake, class... More>
int take_to_write(pthread_rwlock_t* lock, More... more) {
  const int error = take<kTake>(lock, more...);
  if (error != 0) return error;
  acquire(readers_of(lock));
  locks_held_to_write.push_back(lock);
  return 0;
}

int give_rwlock(pthread_rwlock_t* lock) {
  release(std::erase(locks_held_to_write, lock) != 0 ? object_at(lock) : readers_of(lock));
  return pthread_rwlock_unlock(lock);
}

int begin_static(__cxxabiv1::__guard* guard) {
  const int must_initialise = __cxxabiv1::__cxa_guard_acquire(guard);
  acquire(object_at(guard));
  return must_initialise;
}

void end_static(__cxxabiv1::__guard* guard) {
  release(object_at(guard));
  __cxxabiv1::__cxa_guard_release(guard);
}

template <auto kNotify, class Object>
int notify(Object* object) {
  signal(object_at(object));
  return kNotify(object);
}

// A wait with a time limit can end by itself, so only one without counts as blocked.
template <auto kWait, class... Limit>
int wait_on_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, Limit... limit) {
  release(object_at(mutex));
  if (sizeof...(Limit) == 0 && is_followed()) enter(kThreadCall, [&] { block_on(object_at(condition)); });
  const int error = kWait(condition, mutex, limit...);
  if (error == 0) resume_after(object_at(condition));
  acquire(object_at(mutex));
  return error;
}

int wait_on_semaphore(sem_t* semaphore) {
  if (!has_several_threads() || !is_followed()) return sem_wait(semaphore);
  int result = sem_trywait(semaphore);
  if (result == 0) {
    acquire(object_at(semaphore));
    return result;
  }
  enter(kThreadCall, [&] {
    result = sem_trywait(semaphore);
    if (result != 0) block_on(object_at(semaphore));
  });
  if (result != 0) result = sem_wait(semaphore);
  const int error = errno;
  resume_after(object_at(semaphore));
  errno = error;
  return result;
}

int wait_at_barrier(pthread_barrier_t* barrier) {
  release(object_at(barrier));
  const int result = pthread_barrier_wait(barrier);
  acquire(object_at(barrier));
  return result;
}

int run_once(pthread_once_t* flag, void (*initialise)()) {
  thread_local std::pair<pthread_once_t*, void (*)()> pending;
  pending = {flag, initialise};
  const int error = pthread_once(flag, [] {
    const auto [own_flag, own_initialise] = pending;
    own_initialise();
    release(object_at(own_flag));
  });
  acquire(object_at(flag));
  return error;
}

sighandler_t set_handler(int signal, sighandler_t handler) {
  if (signal != SIGSEGV && signal != SIGTRAP) return std::signal(signal, handler);
  struct sigaction action{};
  struct sigaction old{};
  action.sa_handler = handler;
  set_action(signal, &action, &old);
  return old.sa_handler;
}

int set_signal_mask(int how, const sigset_t* signals, sigset_t* old) {
  if (signals == nullptr || how == SIG_UNBLOCK) return pthread_sigmask(how, signals, old);
  sigset_t blocked = *signals;
  leave_traps_unblocked(blocked);
  return pthread_sigmask(how, &blocked, old);
}

}  // namespace

void add_thread_stand_ins(StandIns& stand_ins) {
  using Time = const timespec*;
  stand_ins.add("pthread_create", create_thread);
  stand_ins.add("pthread_join", join_thread);
  stand_ins.add("pthread_tryjoin_np", try_to_join<pthread_tryjoin_np>);
  stand_ins.add("pthread_timedjoin_np", try_to_join<pthread_timedjoin_np, Time>);
  stand_ins.add("pthread_mutex_lock", take<pthread_mutex_lock, pthread_mutex_t>);
  stand_ins.add("pthread_mutex_trylock", take<pthread_mutex_trylock, pthread_mutex_t>);
  stand_ins.add("pthread_mutex_timedlock", take<pthread_mutex_timedlock, pthread_mutex_t, Time>);
  stand_ins.add("pthread_mutex_clocklock", take<pthread_mutex_clocklock, pthread_mutex_t, clockid_t, Time>);
  stand_ins.add("pthread_mutex_unlock", give<pthread_mutex_unlock, pthread_mutex_t>);
  stand_ins.add("pthread_spin_lock", take<pthread_spin_lock, pthread_spinlock_t>);
  stand_ins.add("pthread_spin_trylock", take<pthread_spin_trylock, pthread_spinlock_t>);
  stand_ins.add("pthread_spin_unlock", give<pthread_spin_unlock, pthread_spinlock_t>);
  stand_ins.add("pthread_rwlock_rdlock", take<pthread_rwlock_rdlock, pthread_rwlock_t>);
  stand_ins.add("pthread_rwlock_wrlock", take_to_write<pthread_rwlock_wrlock>);
  stand_ins.add("pthread_rwlock_tryrdlock", take<pthread_rwlock_tryrdlock, pthread_rwlock_t>);
  stand_ins.add("pthread_rwlock_trywrlock", take_to_write<pthread_rwlock_trywrlock>);
  stand_ins.add("pthread_rwlock_timedrdlock", take<pthread_rwlock_timedrdlock, pthread_rwlock_t, Time>);
  stand_ins.add("pthread_rwlock_timedwrlock", take_to_write<pthread_rwlock_timedwrlock, Time>);
  stand_ins.add("pthread_rwlock_clockrdlock", take<pthread_rwlock_clockrdlock, pthread_rwlock_t, clockid_t, Time>);
  stand_ins.add("pthread_rwlock_clockwrlock", take_to_write<pthread_rwlock_clockwrlock, clockid_t, Time>);
  stand_ins.add("pthread_rwlock_unlock", give_rwlock);
  stand_ins.add("pthread_cond_signal", notify<pthread_cond_signal, pthread_cond_t>);
  stand_ins.add("pthread_cond_broadcast", notify<pthread_cond_broadcast, pthread_cond_t>);
  stand_ins.add("pthread_cond_wait", wait_on_condition<pthread_cond_wait>);
  stand_ins.add("pthread_cond_timedwait", wait_on_condition<pthread_cond_timedwait, Time>);
  stand_ins.add("pthread_cond_clockwait", wait_on_condition<pthread_cond_clockwait, clockid_t, Time>);
  stand_ins.add("sem_post", notify<sem_post, sem_t>);
  stand_ins.add("sem_wait", wait_on_semaphore);
  stand_ins.add("sem_trywait", take<sem_trywait, sem_t>);
  stand_ins.add("sem_timedwait", take<sem_timedwait, sem_t, Time>);
  stand_ins.add("sem_clockwait", take<sem_clockwait, sem_t, clockid_t, Time>);
  stand_ins.add("pthread_barrier_wait", wait_at_barrier);
  stand_ins.add("pthread_once", run_once);
  stand_ins.add("__cxa_guard_acquire", begin_static);
  stand_ins.add("__cxa_guard_release", end_static);
  stand_ins.add("signal", set_handler);
  stand_ins.add("sigaction", set_action);
  stand_ins.add("pthread_sigmask", set_signal_mask);
  stand_ins.add("sigprocmask", set_signal_mask);
}

}  // namespace gridlock::sim::cuda
