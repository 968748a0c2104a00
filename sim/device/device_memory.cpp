#include "sim/device/device_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <bit>
#include <cstring>

#include "sim/base/large_buffers.hpp"
#include "sim/base/unsupported.hpp"

namespace gridlock::sim {
namespace {

bool is_mapped(MemoryKind kind) {
  return kind == MemoryKind::pinned || kind == MemoryKind::managed;
}

/// Whatever became of its pages, they are private and open afterwards.
void put_back(const MemoryImage::Part& part) {
  const Allocation& allocation = part.allocation;
  if (allocation.freed_by || !is_host_accessible(allocation.kind)) return;
  void* const start = std::bit_cast<void*>(allocation.base);
  if (is_mapped(allocation.kind) && mmap(start, allocation.bytes + 1, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
    std::abort();
  }
  // Registered memory may be read-only.
  if (std::memcmp(start, part.region.bytes.data(), allocation.bytes) != 0)
    std::memcpy(start, part.region.bytes.data(), allocation.bytes);
}

}  // namespace

DeviceMemory::~DeviceMemory() {
  for (RegionId region = kFirstBuffer; has(region); ++region) {
    const Allocation& allocation = at(region);
    // Memory that is no longer registered may no longer be there.
    const bool is_gone = allocation.freed_by && !(is_lent(region) && is_mapped(allocation.kind));
    if (is_gone) continue;
    is_lent(region) ? put_back(lent_->parts[region - kFirstBuffer]) : unmap(region);
  }
}

bool DeviceMemory::is_lent(RegionId region) const {
  return lent_ != nullptr && region - kFirstBuffer < lent_->parts.size();
}

void DeviceMemory::unmap(RegionId region) const {
  const Allocation& allocation = at(region);
  if (!is_mapped(allocation.kind)) return;
  void* const start = std::bit_cast<void*>(allocation.base);
  is_lent(region) ? mprotect(start, allocation.bytes + 1, PROT_NONE) : munmap(start, allocation.bytes + 1);
}

MemoryImage DeviceMemory::image(AddressSpace& space, const std::function<bool(Pointer)>& keeps_freed) const {
  MemoryImage image{.next = next_};
  for (RegionId id = kFirstBuffer; has(id); ++id) {
    if (at(id).freed_by && !keeps_freed(at(id).base)) continue;
    Region& region = image.parts.emplace_back(MemoryImage::Part{at(id), *space.find(id)}).region;
    // The other flags stand for entries in the space's tables.
    region.bytes_at(0, region.flags.size()).change_flags(0, static_cast<std::uint8_t>(~flag::undefined));
    if (region.host_bytes != nullptr) region.bytes.assign(region.host_bytes, region.host_bytes + at(id).bytes);
  }
  return image;
}

void DeviceMemory::adopt(const MemoryImage& image, AddressSpace& space) {
  next_ = image.next;
  if (image.is_lent) lent_ = &image;
  for (const MemoryImage::Part& part : image.parts) {
    if (!image.is_lent) put_back(part);
    Region& region = space.regions().emplace_back(part.region);
    region.id = next_region();
    if (region.host_bytes != nullptr) {
      region.host_bytes = std::bit_cast<std::byte*>(part.allocation.base);
      region.bytes = {};
    }
    add(part.allocation);
  }
}

void DeviceMemory::add(Allocation allocation) {
  is_shared_with_host_ |= is_host_accessible(allocation.kind);
  has_registered_memory_ |= allocation.kind == MemoryKind::registered;
  windows_.add({.base = allocation.base,
                .bytes = allocation.bytes,
                .region = next_region(),
                .is_read_only = allocation.kind == MemoryKind::constant});
  allocations_.push_back(std::move(allocation));
}

Pointer DeviceMemory::allocate(Allocation allocation, AddressSpace& space) {
  if (allocation.bytes >= kMaxRegionBytes) {
    throw sim::Unsupported(
        fmt::format("an allocation of {} bytes is not supported: the limit is 4 GiB", allocation.bytes));
  }
  if (next_ + kMaxRegionBytes >= kFirstVariableAddress) {
    throw sim::Unsupported(fmt::format("more than {} allocations in one run are not supported", allocations_.size()));
  }
  const RegionId region = next_region();
  if (allocation.base == 0) {
    allocation.base = next_ + allocation.skew;
    next_ = address_after(next_, allocation.bytes);
  }
  if (is_mapped(allocation.kind)) {
    void* mapped = mmap(std::bit_cast<void*>(allocation.base), allocation.bytes + 1, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    allocation.base = std::bit_cast<Pointer>(mapped);
  }
  if (is_host_accessible(allocation.kind)) {
    space.add_host_memory(region, {std::bit_cast<std::byte*>(allocation.base), allocation.bytes});
  } else {
    Region& made =
        space.add(region, filled_vector(allocation.bytes, std::byte{}), allocation.kind != MemoryKind::device);
    made.skew = allocation.skew;
    made.pad_to_whole_words();
  }
  add(std::move(allocation));
  return at(region).base;
}

void DeviceMemory::free(RegionId region, HostCall call, AddressSpace& space) {
  Allocation& allocation = allocations_.at(region - kFirstBuffer);
  if (allocation.freed_by) return;
  allocation.freed_by = std::move(call);
  space.free(region);
  unmap(region);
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
