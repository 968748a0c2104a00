// GNU OpenMP's regions, barriers and locks. They are not made of POSIX's.
#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/imports.hpp"
#include "sim/cuda/host/synchronization.hpp"
#include "sim/cuda/host/threads.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr std::string_view kOpenMp = "an OpenMP region";

/// These functions take at most six more arguments than those that matter here, and all are integers or pointers.
using Word = std::uintptr_t;

template <std::size_t kSize>
struct FunctionName {
  std::array<char, kSize> letters{};
  consteval FunctionName(const char (&text)[kSize]) { std::ranges::copy(text, letters.begin()); }  // NOLINT(*-c-arrays)
};

template <FunctionName kName>
void* real_function = nullptr;

struct Team {
  void (*run)(void*) = nullptr;
  void* data = nullptr;
  pthread_t leader{};
  char end = 0;  ///< Only its address counts, like the next one's.
  char barrier = 0;
};

thread_local Team* own_team = nullptr;

void run_as_member(void* erased) {
  Team& team = *static_cast<Team*>(erased);
  Team* const outer = std::exchange(own_team, &team);
  resume_after(object_at(&team));
  team.run(team.data);
  own_team = outer;
  release(object_at(&team.end));
  // It goes back to the pool, and leaves that only for another region.
  if (pthread_self() != team.leader && is_followed()) enter(kOpenMp, [] { block_on(object_at(&kOpenMp)); });
}

template <FunctionName kName>
void run_region(void (*run)(void*), void* data, Word first, Word second, Word third, Word fourth, Word fifth,
                Word sixth) {
  const auto real = reinterpret_cast<decltype(&run_region<kName>)>(real_function<kName>);
  if (!is_followed()) return real(run, data, first, second, third, fourth, fifth, sixth);
  Team team{.run = run, .data = data, .leader = pthread_self()};
  // Until the members have woken, this stands for them, so that the leader does not seem to be alone.
  HostId members = kNoHost;
  enter(kOpenMp, [&] {
    HostActors* const actors = host_actors();
    if (actors == nullptr) return;
    actors->release(object_at(&team), model::Order::release);
    members = actors->add({}, actors->caller().past());
  });
  real(run_as_member, &team, first, second, third, fourth, fifth, sixth);
  acquire(object_at(&team.end));
  if (members != kNoHost) enter(kOpenMp, [&] { host_actors()->remove(members); });
}

template <FunctionName kName>
void meet_team() {
  const HostActors::Object barrier = object_at(own_team != nullptr ? &own_team->barrier : nullptr);
  release(barrier);
  reinterpret_cast<void (*)()>(real_function<kName>)();
  acquire(barrier);
}

/// `kIsNamed`: the argument is the lock. The other functions have none, and one lock for all.
template <FunctionName kName, bool kIsNamed>
void take_lock(void* lock) {
  reinterpret_cast<void (*)(void*)>(real_function<kName>)(lock);
  acquire(object_at(kIsNamed ? lock : nullptr));
}

template <FunctionName kName, bool kIsNamed>
void give_lock(void* lock) {
  release(object_at(kIsNamed ? lock : nullptr));
  reinterpret_cast<void (*)(void*)>(real_function<kName>)(lock);
}

template <FunctionName kName, class Function>
void add_if_present(StandIns& stand_ins, Function* replacement) {
  real_function<kName> = dlsym(RTLD_DEFAULT, kName.letters.data());
  if (real_function<kName> != nullptr) stand_ins.add(kName.letters.data(), replacement);
}

template <FunctionName... kNames>
void add_regions(StandIns& stand_ins) {
  (add_if_present<kNames>(stand_ins, run_region<kNames>), ...);
}

template <FunctionName... kNames>
void add_barriers(StandIns& stand_ins) {
  (add_if_present<kNames>(stand_ins, meet_team<kNames>), ...);
}

template <FunctionName kTake, FunctionName kGive, bool kIsNamed>
void add_lock(StandIns& stand_ins) {
  add_if_present<kTake>(stand_ins, take_lock<kTake, kIsNamed>);
  add_if_present<kGive>(stand_ins, give_lock<kGive, kIsNamed>);
}

}  // namespace

void add_openmp_stand_ins(StandIns& stand_ins) {
  if (stand_ins.find("GOMP_parallel") != nullptr || dlsym(RTLD_DEFAULT, "GOMP_parallel") == nullptr) return;
  add_regions<"GOMP_parallel", "GOMP_parallel_sections", "GOMP_parallel_loop_static", "GOMP_parallel_loop_dynamic",
              "GOMP_parallel_loop_guided", "GOMP_parallel_loop_runtime", "GOMP_parallel_loop_nonmonotonic_dynamic",
              "GOMP_parallel_loop_nonmonotonic_guided", "GOMP_parallel_loop_maybe_nonmonotonic_runtime">(stand_ins);
  add_barriers<"GOMP_barrier", "GOMP_loop_end", "GOMP_sections_end">(stand_ins);
  add_lock<"GOMP_critical_start", "GOMP_critical_end", false>(stand_ins);
  add_lock<"GOMP_atomic_start", "GOMP_atomic_end", false>(stand_ins);
  add_lock<"GOMP_critical_name_start", "GOMP_critical_name_end", true>(stand_ins);
  add_lock<"omp_set_lock", "omp_unset_lock", true>(stand_ins);
}

}  // namespace gridlock::sim::cuda
