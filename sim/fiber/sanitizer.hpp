// Tells AddressSanitizer about stacks and switches. The symbols are weak, so that one build of the library serves
// programs with and without it.
#pragma once

#include <sanitizer/asan_interface.h>

#include <cstddef>
#include <span>

#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber
#pragma weak __asan_unpoison_memory_region

namespace gridlock::sim::sanitizer {

inline bool is_present() {
  return &__sanitizer_start_switch_fiber != nullptr;
}

/// `saved` is null when the stack that is left will never run again.
inline void start_switch(void** saved, std::span<const std::byte> destination) {
  if (is_present()) __sanitizer_start_switch_fiber(saved, destination.data(), destination.size());
}

/// Returns the stack that was left.
inline std::span<const std::byte> finish_switch(void* saved) {
  const void* bottom = nullptr;
  std::size_t size = 0;
  if (is_present()) __sanitizer_finish_switch_fiber(saved, &bottom, &size);
  return {static_cast<const std::byte*>(bottom), size};
}

inline void unpoison(std::span<const std::byte> memory) {
  if (is_present()) __asan_unpoison_memory_region(memory.data(), memory.size());
}

}  // namespace gridlock::sim::sanitizer
