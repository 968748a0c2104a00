// What an idle device holds, from which another can start.
#pragma once

#include <set>
#include <vector>

#include "sim/device/device_memory.hpp"
#include "sim/device/kernel_heap.hpp"

namespace gridlock::sim {

/// Both devices must have the same CodeStore.
struct DeviceImage {
  MemoryImage memory{};
  KernelHeap::Contents heap{};
  std::set<ModuleId> modules{};
  WorkId last_work = 0;
  ptx::VirtualTime time{};
};

}  // namespace gridlock::sim
