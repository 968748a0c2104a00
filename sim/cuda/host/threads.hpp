// The threads of the program: which there are, which of them run, and which actor each is to the device.
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <list>
#include <optional>

#include "sim/device/host_actors.hpp"

namespace gridlock::sim::cuda {

struct ProgramThread {
  enum class Place : std::uint8_t { outside, at_turnstile, inside };

  unsigned number = 0;  ///< In the order of creation, from 0.
  pthread_t handle{};
  pid_t id = 0;                  ///< 0 until it has started.
  HostId actor = kNoHost;        ///< None before there is a device, or between two host functions.
  HostId outer_actor = kNoHost;  ///< During an inner run: the one on the process's own device.
  bool runs_host_functions = false;

  /// Set while it can go on only once another thread releases this object.
  std::optional<HostActors::Object> blocked_on{};

  Place place = Place::outside;
  std::atomic<bool> wishes_to_enter{false};
  bool is_stalled = false;  ///< It waits for work that could not go on when it last looked.

  // What the others have seen of it since its last call.
  std::optional<std::chrono::nanoseconds> first_cpu_time{};
  std::chrono::nanoseconds last_cpu_time{};
  unsigned times_found_asleep = 0;
};

// These need no lock.
bool has_several_threads();

/// Whether a release or an acquire may have anything to pass on.
bool host_knows_something();

/// One that the runtime made for its own use.
bool is_own_thread();
void become_own_thread();
void note_wish_to_enter();

// The rest needs the runtime's lock.

std::list<ProgramThread>& program_threads();
ProgramThread& this_program_thread();

/// The device's actors, with the calling thread's as the current one. Null while there is no device.
HostActors* host_actors();

/// For a thread that the caller is about to start. It knows all that the caller does.
ProgramThread& add_thread(bool runs_host_functions = false);
void become(ProgramThread& thread);
void remove_thread(ProgramThread& thread);

// Each follows a change of `inner_run`.
void move_threads_to_inner_run();
void move_threads_back();

/// While it lasts, what this thread does is not the program's.
class AsOwnThread {
 public:
  explicit AsOwnThread(bool is_own = true);
  AsOwnThread(const AsOwnThread&) = delete;
  AsOwnThread& operator=(const AsOwnThread&) = delete;
  ~AsOwnThread();

 private:
  bool was_own_;
};

/// Whether the inner run has started a thread of the program that has not ended. It needs no lock.
bool has_thread_of_inner_run();

/// In a fork, only the calling thread is left.
void forget_other_threads();

void block_on(HostActors::Object object);
void wake_threads_blocked_on(HostActors::Object object);

void note_thread_inside();
void note_thread_outside();

}  // namespace gridlock::sim::cuda
