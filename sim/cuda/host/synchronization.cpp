#include "sim/cuda/host/synchronization.hpp"

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/threads.hpp"
#include "sim/cuda/host/watch.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr std::string_view kSynchronizing = "the synchronization of host threads";

void release_inside(HostActors::Object object, model::Order order) {
  if (HostActors* const actors = host_actors()) actors->release(object, order);
  if (model::releases(order)) end_sampling();
}

void acquire_inside(HostActors::Object object, model::Order order) {
  if (HostActors* const actors = host_actors()) actors->acquire(object, order);
}

}  // namespace

void release(HostActors::Object object, model::Order order) {
  if (has_several_threads() && host_knows_something() && is_followed()) {
    enter(kSynchronizing, [&] { release_inside(object, order); });
  }
}

void acquire(HostActors::Object object, model::Order order) {
  if (has_several_threads() && host_knows_something() && is_followed()) {
    enter(kSynchronizing, [&] { acquire_inside(object, order); });
  }
}

void fence(model::Order order) {
  if (!host_knows_something() || !is_followed()) return;
  enter(kSynchronizing, [&] {
    device().host_actors().caller().fence(order);
    end_sampling();
  });
}

void signal(HostActors::Object object) {
  if (!has_several_threads() || !is_followed()) return;
  enter(kSynchronizing, [&] {
    release_inside(object, model::Order::release);
    wake_threads_blocked_on(object);
  });
}

void resume_after(HostActors::Object object) {
  if (has_several_threads() && is_followed())
    enter(kSynchronizing, [&] { acquire_inside(object, model::Order::acquire); });
}

void end_this_thread() {
  if (!is_followed()) return;
  enter(kSynchronizing, [] {
    ProgramThread& self = this_program_thread();
    if (self.actor != kNoHost) release_inside(self.handle, model::Order::release);
    wake_threads_blocked_on(self.handle);
    remove_thread(self);
    wake_paused();
  });
}

}  // namespace gridlock::sim::cuda
