// The names that the program is given for streams, events, graphs and pools.
#pragma once

#include <cstdint>

namespace gridlock::sim::cuda {

/// A handle is a number that is never used again, so a stale one names nothing.
inline std::uintptr_t next_handle_number() {
  // The numbers below stand for the default streams.
  static std::uintptr_t last = 2;
  return ++last;
}

template <class Handle>
Handle new_handle() {
  return reinterpret_cast<Handle>(next_handle_number());  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace gridlock::sim::cuda
