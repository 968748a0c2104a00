// Where a warp's lanes are in the code. Lanes at one place are kept as one entry, since there are seldom more than two.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "model/geometry.hpp"

namespace gridlock::ptx {

/// The lowest is furthest behind: lanes in a deeper call have yet to come back from it.
struct Position {
  std::int32_t height = 0;  ///< Minus the depth of calls.
  std::uint32_t routine = 0;
  std::uint32_t pc = 0;

  [[nodiscard]] Position next() const { return {.height = height, .routine = routine, .pc = pc + 1}; }
  auto operator<=>(const Position&) const = default;
};

/// Further on than any lane can be.
inline constexpr Position kNowhere{.height = 1};

class Positions {
 public:
  void move(model::LaneMask lanes, const Position& position) {
    if (lanes == model::kAllLanes) {
      groups_.front() = {.position = position, .lanes = lanes};
      count_ = 1;
      return;
    }
    unsigned kept = 0;
    for (const Group& group : groups()) {
      if ((group.lanes & ~lanes) == 0) continue;
      if (group.position == position) {
        lanes |= group.lanes;
      } else {
        groups_[kept++] = {.position = group.position, .lanes = group.lanes & ~lanes};
      }
    }
    if (lanes != 0) groups_[kept++] = {.position = position, .lanes = lanes};
    count_ = kept;
  }

  [[nodiscard]] bool are_one() const { return count_ == 1; }
  [[nodiscard]] const Position& of(unsigned lane) const { return furthest_behind(model::lane_bit(lane)); }

  /// Those of `lanes` that are at `position`.
  [[nodiscard]] model::LaneMask lanes_at(const Position& position, model::LaneMask lanes) const {
    for (const Group& group : groups()) {
      if (group.position == position) return group.lanes & lanes;
    }
    return 0;
  }

  /// kNowhere if there are no lanes.
  [[nodiscard]] const Position& furthest_behind(model::LaneMask lanes) const {
    const Position* lowest = &kNowhere;
    for (const Group& group : groups()) {
      if ((group.lanes & lanes) != 0 && group.position < *lowest) lowest = &group.position;
    }
    return *lowest;
  }

 private:
  struct Group {
    Position position{};
    model::LaneMask lanes = model::kAllLanes;
  };

  [[nodiscard]] std::span<const Group> groups() const { return std::span(groups_).first(count_); }

  unsigned count_ = 1;
  std::array<Group, model::kWarpSize> groups_{};  ///< No two have one position, and none is empty.
};

}  // namespace gridlock::ptx
