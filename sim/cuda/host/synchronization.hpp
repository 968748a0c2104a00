// What the program's threads pass to one another by locks, atomics and joins. None of this needs the runtime's lock.
#pragma once

#include <cstdint>

#include "sim/device/host_actors.hpp"

namespace gridlock::sim::cuda {

inline HostActors::Object object_at(const volatile void* address) {
  return reinterpret_cast<HostActors::Object>(address);
}

// Call the first just before the real operation, and the second just after it.
void release(HostActors::Object object, model::Order order = model::Order::release);
void acquire(HostActors::Object object, model::Order order = model::Order::acquire);
void fence(model::Order order);

/// A release that may also wake the threads that are blocked on the object.
void signal(HostActors::Object object);

/// Ends a wait, whether or not the thread was blocked.
void resume_after(HostActors::Object object);

/// It signals the thread's handle, for whoever joins it.
void end_this_thread();

}  // namespace gridlock::sim::cuda
