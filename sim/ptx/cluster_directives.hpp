// What a kernel says of the clusters that it may be launched in. PTX ISA, "Cluster Dimension Directives".
#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "gridlock/vocabulary.hpp"

namespace gridlock::ptx {

struct ClusterDirectives {
  std::optional<Dim3> required{};        ///< `.reqnctapercluster`
  std::optional<unsigned> max_blocks{};  ///< `.maxclusterrank`
  bool must_be_given = false;            ///< `.explicitcluster`
  bool grid_counts_clusters = false;     ///< `.blocksareclusters`

  /// The grid that a launch asks for. A side that would overflow is left too large for any device.
  [[nodiscard]] Dim3 in_blocks(Dim3 grid) const {
    const Dim3 unit = grid_counts_clusters ? required.value_or(Dim3{}) : Dim3{};
    const auto times = [](std::uint64_t count, unsigned side) {
      return static_cast<unsigned>(std::min<std::uint64_t>(count * side, std::numeric_limits<unsigned>::max()));
    };
    return {times(grid.x, unit.x), times(grid.y, unit.y), times(grid.z, unit.z)};
  }
};

}  // namespace gridlock::ptx
