// How a grid's blocks are grouped into clusters. PTX ISA, "Cluster of Cooperative Thread Arrays". Ranks run x first.
#pragma once

#include "model/geometry.hpp"

namespace gridlock::model {

constexpr unsigned kMaxClusterBlocks = 16;

/// Each side of `cluster` divides that of `grid`. A block is named by its rank in the grid.
struct ClusterShape {
  Dim3 grid{};
  Dim3 cluster{};

  [[nodiscard]] constexpr unsigned size() const { return static_cast<unsigned>(cluster.count()); }

  [[nodiscard]] constexpr Dim3 index_in_cluster(unsigned block) const {
    const Dim3 index = index_of_rank(grid, block);
    return {index.x % cluster.x, index.y % cluster.y, index.z % cluster.z};
  }

  [[nodiscard]] constexpr unsigned rank_in_cluster(unsigned block) const {
    return rank_of_index(cluster, index_in_cluster(block));
  }

  /// The block of rank `rank` in the cluster of `block`.
  [[nodiscard]] constexpr unsigned member(unsigned block, unsigned rank) const {
    return block - rank_of_index(grid, index_in_cluster(block)) + rank_of_index(grid, index_of_rank(cluster, rank));
  }
};

}  // namespace gridlock::model
