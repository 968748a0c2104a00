// A program's allocations: their addresses, and what is known of them.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "sim/device/work.hpp"
#include "sim/engine/memory.hpp"
#include "sim/ptx/addresses.hpp"

namespace gridlock::sim {

/// Allocations lie below this, and modules' variables from here on.
constexpr Pointer kFirstVariableAddress = 0x3000'0000'0000;

/// From here up to shared memory's area, addresses are for a program to reserve and map by itself.
constexpr Pointer kFirstReservedAddress = 0x3800'0000'0000;

/// Where the next allocation may start.
constexpr Pointer address_after(Pointer base, std::uint64_t bytes) {
  return base + ((bytes / ptx::kAllocationMargin + 3) * ptx::kAllocationMargin);
}

struct MemoryImage {
  struct Part {
    Allocation allocation;
    Region region;  ///< Its `bytes` have the contents, even of memory that the host reaches.
  };

  std::vector<Part> parts{};
  Pointer next = 0;

  /// The first device goes on afterwards. So memory that the host reaches is only lent, and is put back as it was.
  bool is_lent = false;
};

class DeviceMemory {
 public:
  explicit DeviceMemory(ptx::GlobalWindows& windows) : windows_(windows) {}
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  /// Adds its region to `space`. Throws sim::Unsupported past a limit.
  Pointer allocate(Allocation allocation, AddressSpace& space);
  void free(RegionId region, HostCall call, AddressSpace& space);
  void allocate_from(Pointer first) { next_ = first; }

  /// Freed device memory is there again, undefined, as at each launch of a graph that allocates it.
  void revive(RegionId region, AddressSpace& space);

  /// Of all that is not freed, and of what `keeps_freed` names.
  [[nodiscard]] MemoryImage image(AddressSpace& space, const std::function<bool(Pointer)>& keeps_freed) const;

  /// There must be no allocation yet. If the image is lent, it must outlive this.
  void adopt(const MemoryImage& image, AddressSpace& space);

  /// Empty for the host's own memory. An allocation of no bytes is found by its base.
  [[nodiscard]] std::optional<Address> address_of(Pointer pointer) const;
  [[nodiscard]] bool has(RegionId region) const { return region - kFirstBuffer < allocations_.size(); }
  [[nodiscard]] RegionId next_region() const { return kFirstBuffer + static_cast<RegionId>(allocations_.size()); }
  [[nodiscard]] const Allocation& at(RegionId region) const { return allocations_.at(region - kFirstBuffer); }

  /// Whether a kernel could reach any memory that the host can too.
  [[nodiscard]] bool is_shared_with_host() const { return is_shared_with_host_; }

  /// Whether some of it is the host's own, which a copy of this process might share.
  [[nodiscard]] bool has_registered_memory() const { return has_registered_memory_; }

 private:
  void add(Allocation allocation);
  void unmap(RegionId region) const;
  [[nodiscard]] bool is_lent(RegionId region) const;

  ptx::GlobalWindows& windows_;
  std::deque<Allocation> allocations_;
  const MemoryImage* lent_ = nullptr;  ///< It has the first allocations.
  Pointer next_ = 0x1100'0000'0000;
  bool is_shared_with_host_ = false;
  bool has_registered_memory_ = false;
};

}  // namespace gridlock::sim
