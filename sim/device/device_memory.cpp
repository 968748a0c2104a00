#include "sim/device/device_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <bit>

#include "sim/base/large_buffers.hpp"
#include "sim/base/unsupported.hpp"

namespace gridlock::sim {
namespace {

bool is_mapped(MemoryKind kind) {
  return kind == MemoryKind::pinned || kind == MemoryKind::managed;
}

}  // namespace

DeviceMemory::~DeviceMemory() {
  for (const Allocation& allocation : allocations_) {
    if (!allocation.freed_by) unmap(allocation);
  }
}

void DeviceMemory::unmap(const Allocation& allocation) {
  if (is_mapped(allocation.kind)) munmap(std::bit_cast<void*>(allocation.base), allocation.bytes + 1);
}

Pointer DeviceMemory::allocate(Allocation allocation, AddressSpace& space) {
  if (allocation.bytes >= kMaxRegionBytes) {
    throw sim::Unsupported(
        fmt::format("an allocation of {} bytes is not supported: the limit is 4 GiB", allocation.bytes));
  }
  if (next_ + kMaxRegionBytes >= kFirstReservedAddress) {
    throw sim::Unsupported(fmt::format("more than {} allocations in one run are not supported", allocations_.size()));
  }
  const RegionId region = next_region();
  if (allocation.base == 0) {
    allocation.base = next_ + allocation.skew;
    next_ += (allocation.bytes / ptx::kAllocationMargin + 3) * ptx::kAllocationMargin;
  }
  if (is_mapped(allocation.kind)) {
    void* mapped = mmap(std::bit_cast<void*>(allocation.base), allocation.bytes + 1, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    allocation.base = std::bit_cast<Pointer>(mapped);
  }
  if (is_host_accessible(allocation.kind)) {
    space.add_host_memory(region, {std::bit_cast<std::byte*>(allocation.base), allocation.bytes});
    is_shared_with_host_ = true;
    has_registered_memory_ |= allocation.kind == MemoryKind::registered;
  } else {
    Region& made =
        space.add(region, filled_vector(allocation.bytes, std::byte{}), allocation.kind != MemoryKind::device);
    made.skew = allocation.skew;
    made.pad_to_whole_words();
  }
  windows_.add({.base = allocation.base,
                .bytes = allocation.bytes,
                .region = region,
                .is_read_only = allocation.kind == MemoryKind::constant});
  return allocations_.emplace_back(std::move(allocation)).base;
}

void DeviceMemory::free(RegionId region, HostCall call, AddressSpace& space) {
  Allocation& allocation = allocations_.at(region - kFirstBuffer);
  if (allocation.freed_by) return;
  allocation.freed_by = std::move(call);
  space.free(region);
  unmap(allocation);
}

void DeviceMemory::revive(RegionId region, AddressSpace& space) {
  Allocation& allocation = allocations_.at(region - kFirstBuffer);
  allocation.freed_by.reset();
  Region& revived = *space.find(region);
  revived.is_freed = false;
  revived.bytes = filled_vector(allocation.bytes, std::byte{});
  revived.flags = filled_vector<std::uint8_t>(allocation.bytes, flag::undefined);
  revived.pad_to_whole_words();
}

std::optional<Address> DeviceMemory::address_of(Pointer pointer) const {
  const ptx::Window* window = windows_.nearest(pointer);
  if (window == nullptr || (!window->holds(pointer) && pointer != window->base)) return std::nullopt;
  return window->address_of(pointer);
}

}  // namespace gridlock::sim
