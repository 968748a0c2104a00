#include "sim/device/kernel_heap.hpp"

#include <functional>
#include <utility>

namespace gridlock::sim {

KernelHeap::KernelHeap(DeviceContext& device) : device_(device) {
  device.surroundings.allocate = std::bind_front(&KernelHeap::allocate, this);
  device.surroundings.free = std::bind_front(&KernelHeap::free, this);
}

HostCall KernelHeap::call_at(const char* function, SiteId site) const {
  return {.function = function,
          .locate = [&sites = device_.surroundings.tables.sites, site] { return own_lines(sites.stack(site)); }};
}

Pointer KernelHeap::allocate(std::uint64_t bytes, SiteId site) {
  if (bytes >= kMaxRegionBytes || !contents.room.take(bytes, limit_)) {
    failed_malloc_ = call_at("malloc", site);
    return 0;
  }
  const Pointer pointer =
      device_.allocate({.bytes = bytes, .made_by = call_at("malloc", site), .is_of_device_heap = true});
  contents.allocated.insert(pointer);
  return pointer;
}

bool KernelHeap::free(Pointer pointer, SiteId site) {
  if (contents.allocated.erase(pointer) == 0) return false;
  release(pointer, call_at("free", site));
  device_.state().wake_parked();
  return true;
}

void KernelHeap::release(Pointer pointer, const HostCall& call) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it was allocated here.
  const RegionId region = device_.memory.address_of(pointer).value().region;
  contents.room.give_back(device_.memory.at(region).bytes);
  device_.memory.free(region, call, device_.state().global);
}

void KernelHeap::free_all(const HostCall& call) {
  for (const Pointer pointer : std::exchange(contents.allocated, {})) {
    release(pointer, call);
  }
  contents.room = {};
  failed_malloc_.reset();
}

}  // namespace gridlock::sim
