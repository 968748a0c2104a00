// The addresses that PTX code sees, and the engine's regions that they mean.
#pragma once

#include <cstdint>
#include <map>

#include "sim/engine/ids.hpp"

namespace gridlock::ptx {

/// Generic addresses fall into areas by their high bits. Anything outside these is global.
enum class Area : std::uint16_t { shared = 0x400, local = 0x410, param = 0x420, function = 0x430 };

constexpr unsigned kAreaShift = 36;

constexpr std::uint64_t start_of(Area area) {
  return static_cast<std::uint64_t>(area) << kAreaShift;
}

constexpr bool is_in(Area area, std::uint64_t address) {
  return address >> kAreaShift == static_cast<std::uint64_t>(area);
}

/// A shared address holds its block's rank in the cluster above these bits, as on an H100.
constexpr unsigned kRankShift = 24;

/// Allocations lie at least twice this far apart, so an address this close to one is a bad index into it.
constexpr std::uint64_t kAllocationMargin = std::uint64_t{1} << 21;

/// One region's place.
struct Window {
  std::uint64_t base = 0;
  std::uint64_t bytes = 0;
  sim::RegionId region = sim::kNullRegion;
  bool is_read_only = false;

  /// Out of bounds if `pointer` is outside the window.
  [[nodiscard]] sim::Address address_of(std::uint64_t pointer) const {
    return {.region = region, .offset = static_cast<std::int64_t>(pointer - base)};
  }

  [[nodiscard]] bool holds(std::uint64_t pointer) const { return pointer - base < bytes; }

  [[nodiscard]] std::uint64_t distance_to(std::uint64_t pointer) const {
    if (holds(pointer)) return 0;
    return pointer < base ? base - pointer : pointer - (base + bytes) + 1;
  }
};

class GlobalWindows {
 public:
  /// It takes the place of any that it overlaps, as host memory can be registered again.
  void add(const Window& window) {
    auto first = windows_.lower_bound(window.base);
    if (first != windows_.begin() && std::prev(first)->second.holds(window.base)) --first;
    windows_.erase(first, windows_.lower_bound(window.base + window.bytes));
    windows_[window.base] = window;
  }

  /// The window that holds `pointer`, or else one within the margin.
  [[nodiscard]] const Window* nearest(std::uint64_t pointer) const {
    const auto above = windows_.upper_bound(pointer);
    const Window* best = above != windows_.begin() ? &std::prev(above)->second : nullptr;
    if (above != windows_.end() &&
        (best == nullptr || above->second.distance_to(pointer) < best->distance_to(pointer))) {
      best = &above->second;
    }
    return best != nullptr && best->distance_to(pointer) <= kAllocationMargin ? best : nullptr;
  }

 private:
  std::map<std::uint64_t, Window> windows_;
};

}  // namespace gridlock::ptx
