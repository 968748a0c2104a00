// Clusters and dependent launch on the simulator. Where CUDA has no word, the name is PTX's.
#pragma once

#include <cstdint>

#include "gridlock/detail/qualifiers.hpp"
#include "gridlock/detail/sim_calls.hpp"
#include "gridlock/detail/sim_pointer.hpp"

namespace gridlock {
namespace detail {

constexpr Dim3 in_clusters(Dim3 blocks, Dim3 cluster) {
  return {blocks.x / cluster.x, blocks.y / cluster.y, blocks.z / cluster.z};
}

}  // namespace detail

/// The same place in the shared memory of the cluster's block of this rank.
template <class T>
Ptr<T> map_shared_rank(Ptr<T> pointer, unsigned rank, Site site = {}) {
  return Ptr<T>(detail::map_to_peer(pointer.address(), rank, site));
}

/// Lets a relaxed arrival at the cluster barrier publish the thread's `mbarrier_init`s.
inline void fence_mbarrier_init(Site site = {}) {
  detail::init_fence(site);
}

/// `barrier` may be mapped to any block of the cluster, so there is no token.
inline void mbarrier_arrive_remote(Ptr<std::uint64_t> barrier, unsigned count = 1,
                                   MbarrierScope scope = MbarrierScope::cluster, Site site = {}) {
  detail::scoped_mbarrier(model::MbarrierOp::arrive, barrier.address(), count, scope, site);
}

inline void mbarrier_arrive_expect_tx_remote(Ptr<std::uint64_t> barrier, unsigned bytes,
                                             MbarrierScope scope = MbarrierScope::cluster, Site site = {}) {
  detail::scoped_mbarrier(model::MbarrierOp::arrive_expect_tx, barrier.address(), bytes, scope, site);
}

#define GL_DEFINE_SCOPED_WAIT(op, Phase)                                                                    \
  inline bool mbarrier_##op(Ptr<std::uint64_t> barrier, Phase phase, MbarrierScope scope, Site site = {}) { \
    return detail::scoped_mbarrier(model::MbarrierOp::op, barrier.address(), phase, scope, site) != 0;      \
  }
GL_DEFINE_SCOPED_WAIT(test_wait, std::uint64_t)
GL_DEFINE_SCOPED_WAIT(test_wait_parity, unsigned)
GL_DEFINE_SCOPED_WAIT(try_wait, std::uint64_t)
GL_DEFINE_SCOPED_WAIT(try_wait_parity, unsigned)
#undef GL_DEFINE_SCOPED_WAIT

}  // namespace gridlock

inline gridlock::Dim3 __clusterDim(gridlock::Site site = {}) {
  gridlock::detail::require_sm90(site);
  return gridlock::detail::launch_facts().cluster_shape;
}

inline unsigned __clusterSizeInBlocks(gridlock::Site site = {}) {
  return static_cast<unsigned>(__clusterDim(site).count());
}

inline gridlock::Dim3 __clusterGridDimInClusters(gridlock::Site site = {}) {
  return gridlock::detail::in_clusters(gridlock::detail::launch_facts().grid_shape, __clusterDim(site));
}

inline gridlock::Dim3 __clusterIdx(gridlock::Site site = {}) {
  return gridlock::detail::in_clusters(gridlock::detail::block_place().index, __clusterDim(site));
}

inline gridlock::Dim3 __clusterRelativeBlockIdx(gridlock::Site site = {}) {
  gridlock::detail::require_sm90(site);
  return gridlock::detail::block_place().index_in_cluster;
}

inline unsigned __clusterRelativeBlockRank(gridlock::Site site = {}) {
  gridlock::detail::require_sm90(site);
  return gridlock::detail::block_place().rank_in_cluster;
}

inline void __cluster_barrier_arrive(gridlock::Site site = {}) {
  gridlock::detail::cluster_arrive(false, site);
}

inline void __cluster_barrier_arrive_relaxed(gridlock::Site site = {}) {
  gridlock::detail::cluster_arrive(true, site);
}

inline void __cluster_barrier_wait(gridlock::Site site = {}) {
  gridlock::detail::cluster_wait(site);
}

inline void __threadfence_cluster(gridlock::Site site = {}) {
  gridlock::detail::require_sm90(site);
  gridlock::detail::fence({gridlock::model::Order::seq_cst, gridlock::model::Scope::cluster}, site);
}

// NOLINTBEGIN(readability-identifier-naming)
inline void cudaTriggerProgrammaticLaunchCompletion(gridlock::Site site = {}) {
  gridlock::detail::launch_dependents(site);
}

inline void cudaGridDependencySynchronize(gridlock::Site site = {}) {
  gridlock::detail::wait_for_grids(site);
}
// NOLINTEND(readability-identifier-naming)
