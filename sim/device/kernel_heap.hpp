// `malloc` and `free` in a kernel.
#pragma once

#include <optional>
#include <set>

#include "sim/device/device_context.hpp"
#include "sim/device/device_heap.hpp"

namespace gridlock::sim {

class KernelHeap {
 public:
  struct Contents {
    DeviceHeap room{};
    std::set<Pointer> allocated{};
  };

  /// The device's kernels use it from now on.
  explicit KernelHeap(DeviceContext& device);

  void set_limit(std::uint64_t bytes) { limit_ = bytes; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }

  /// The last one that returned null.
  [[nodiscard]] const std::optional<HostCall>& failed_malloc() const { return failed_malloc_; }

  void free_all(const HostCall& call);

  Contents contents;

 private:
  [[nodiscard]] HostCall call_at(const char* function, SiteId site) const;
  Pointer allocate(std::uint64_t bytes, SiteId site);
  bool free(Pointer pointer, SiteId site);
  void release(Pointer pointer, const HostCall& call);

  DeviceContext& device_;
  std::uint64_t limit_ = ~std::uint64_t{0};
  std::optional<HostCall> failed_malloc_;
};

}  // namespace gridlock::sim
