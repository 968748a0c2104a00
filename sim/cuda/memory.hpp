// The allocations that the program makes and frees.
#pragma once

#include <driver_types.h>

#include <cstdint>

#include "sim/cuda/grants.hpp"
#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

inline Pointer pointer_of(const void* address) {
  return reinterpret_cast<Pointer>(address);
}

inline void* address_of(Pointer pointer) {
  return reinterpret_cast<void*>(pointer);  // NOLINT(performance-no-int-to-ptr)
}

constexpr bool is_page_locked(MemoryKind kind) {
  return kind == MemoryKind::pinned || kind == MemoryKind::registered;
}

/// The allocation that holds `pointer`, freed or not. Null for the host's pageable memory.
const Allocation* known_allocation_at(Pointer pointer);

/// The call that freed the allocation, or queued that. Null if it is live.
const HostCall* freeing_call(const Allocation& allocation);

/// Null also if it has been freed.
const Allocation* live_allocation_at(const void* address);

/// For 0 bytes the result is null.
void allocate(void** result, MemoryKind kind, std::uint64_t bytes, unsigned host_flags = 0);
void free_device_memory(void* address);
void free_pinned_memory(void* address);

void register_host_memory(void* address, std::uint64_t bytes, unsigned flags);
void unregister_host_memory(void* address);
unsigned host_flags_of(const Allocation& allocation);

/// Frees all that was allocated while the device that is current now was current. It must be idle.
void reset_memory();

}  // namespace gridlock::sim::cuda
