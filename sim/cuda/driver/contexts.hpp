// The driver's contexts, and each thread's stack of them. All contexts of a device share the runtime's state for it.
#pragma once

#include <cuda.h>

#include <cstdint>

namespace gridlock::sim::cuda {

struct Context {
  unsigned device = 0;
  unsigned flags = 0;
  unsigned long long id = 0;
  bool is_primary = false;
  bool is_active = false;
  bool was_used = false;  ///< It may have memory, streams or modules.
  bool is_held_by_runtime = false;
  unsigned retains = 0;
  unsigned generation = 0;  ///< How often it has been destroyed, which a primary context survives.
};

// All these need the runtime's lock, and may fail the call.

void initialise_driver();

inline CUcontext handle_of(Context& context) {
  return reinterpret_cast<CUcontext>(&context);
}

/// Null if the handle was never a context's.
Context* find_context(CUcontext handle);
Context& context_at(CUcontext handle);
Context& primary_context(int device);
Context& create_context(int device, unsigned flags);

/// The context that last used the device.
Context& context_on(unsigned device);

/// Null if the calling thread has none.
Context* current_context();
void push_context(Context& context);
Context& pop_context();

/// What must happen to the runtime's state for the device, when a context has ended.
enum class Remains : std::uint8_t { nothing, wait_for_device, reset_device };
Remains end_context(Context& context);

}  // namespace gridlock::sim::cuda
