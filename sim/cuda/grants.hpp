// What the device does not know of the allocations that the program asked for.
#pragma once

#include <driver_types.h>
#include <cstdint>
#include <map>
#include <optional>

#include "sim/cuda/current_device.hpp"
#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

struct Grant {
  MemoryKind kind = MemoryKind::device;
  std::uint64_t bytes = 0;
  unsigned device = 0;
  unsigned host_flags = 0;
  cudaMemPool_t pool = nullptr;  ///< Only for stream-ordered memory.
  bool is_of_graph = false;      ///< Each launch of the graph allocates it again.
  bool is_lost_to_reset = false;
  std::optional<HostCall> freed_by{};  ///< Set as soon as the free is queued.
};

/// By their bases, freed or not.
std::map<Pointer, Grant>& grants();

/// Allocates on the device. Fails the call if there is no room.
Pointer add_grant(const Grant& grant);

/// Fails the call, with a finding, unless `pointer` starts a live allocation, pinned or not as the call requires.
Grant& grant_to_free(Pointer pointer, bool is_pinned);

// These keep the figures of the device and the pool.
void mark_live(Grant& grant);
void mark_freed(Grant& grant, const HostCall& call);

/// For a free that follows only what the host has waited for.
void free_now(Pointer base, const HostCall& call);

/// On the current device.
std::uint64_t free_device_bytes();

}  // namespace gridlock::sim::cuda
