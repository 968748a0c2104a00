// Runs a library's function that touches memory for the program, such as `memcpy`, with all that it touches checked.
#pragma once

#include "sim/cuda/host/entry.hpp"
#include "sim/cuda/host/reach.hpp"
#include "sim/cuda/host/watch.hpp"
#include "sim/cuda/memory.hpp"

namespace gridlock::sim::cuda {

inline Touch touch_of(const volatile void* start, std::size_t size, AccessKind kind, const void* caller) {
  const auto first = reinterpret_cast<Pointer>(start);
  return {.bytes = {first, first + size}, .kind = kind, .code = pointer_of(caller)};
}

/// Needs no lock, and is cheap.
inline bool may_need_check(const Touch& touch) {
  return shared_pages().may_be_closed(touch.bytes) && !touch.bytes.empty() && is_followed();
}

/// Calls `act` with the start of each touch, or with another address of the same bytes.
template <class Act, class... Touches>
void checked_call(std::string_view function, const Act& act, const Touches&... touches) {
  bool is_done = false;
  if ((may_need_check(touches) || ...)) {
    enter(function, [&] {
      (meet(touches), ...);
      if (((shared_pages().leave_for(touches.bytes) >= touches.needs()) && ...)) return;
      const OnProgramsBehalf on_programs_behalf;
      act(Reach(touches.bytes).start()...);
      is_done = true;
    });
  }
  if (!is_done) act(address_of(touches.bytes.first)...);
}

}  // namespace gridlock::sim::cuda
