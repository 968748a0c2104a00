// Under nvcc: clusters and dependent launch. Most of the words are CUDA's own.
#pragma once

#include <cstdint>

#include "gridlock/detail/card_words.cuh"
#include "gridlock/detail/qualifiers.hpp"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
// CUDA has these only from sm_90 on. They trap, so that one source still builds for both.
#define GL_DEFINE_TRAP(Result, name)                \
  static __device__ __forceinline__ Result name() { \
    __trap();                                       \
    __builtin_unreachable();                        \
  }
GL_DEFINE_TRAP(dim3, __clusterDim)
GL_DEFINE_TRAP(dim3, __clusterGridDimInClusters)
GL_DEFINE_TRAP(dim3, __clusterIdx)
GL_DEFINE_TRAP(dim3, __clusterRelativeBlockIdx)
GL_DEFINE_TRAP(unsigned, __clusterRelativeBlockRank)
GL_DEFINE_TRAP(unsigned, __clusterSizeInBlocks)
GL_DEFINE_TRAP(void, __cluster_barrier_arrive)
GL_DEFINE_TRAP(void, __cluster_barrier_arrive_relaxed)
GL_DEFINE_TRAP(void, __cluster_barrier_wait)
GL_DEFINE_TRAP(void, __threadfence_cluster)
#undef GL_DEFINE_TRAP
#define cudaTriggerProgrammaticLaunchCompletion() __trap()
#define cudaGridDependencySynchronize() __trap()
#elif defined(GRIDLOCK_CARD_IMAGE)
#define __cluster_barrier_arrive() (GL_PACE(), __cluster_barrier_arrive())
#define __cluster_barrier_arrive_relaxed() (GL_PACE(), __cluster_barrier_arrive_relaxed())
#define __threadfence_cluster() (GL_PACE(), __threadfence_cluster())
#define cudaTriggerProgrammaticLaunchCompletion() (cudaTriggerProgrammaticLaunchCompletion(), GL_PACE())
#endif

namespace gridlock {

template <class T>
__device__ __forceinline__ T* map_shared_rank(T* pointer, unsigned rank, Site = {}) {
  std::uint64_t mapped = 0;
  GL_SM90_ASM("mapa.u64 %0, %1, %2;" : "=l"(mapped) : "l"(pointer), "r"(rank));
  return reinterpret_cast<T*>(mapped);
}

__device__ __forceinline__ void fence_mbarrier_init(Site = {}) {
  GL_SM90_ASM("fence.mbarrier_init.release.cluster;" : : : "memory");
}

// Emits `head`, the qualifiers for `scope`, and then the rest. `order` is what it has unless it is relaxed.
#define GL_SCOPED_ASM(head, order, ...)               \
  GL_PACE();                                          \
  if (scope == MbarrierScope::block) {                \
    GL_SM90_ASM(head order ".cta" __VA_ARGS__);       \
  } else if (scope == MbarrierScope::cluster) {       \
    GL_SM90_ASM(head order ".cluster" __VA_ARGS__);   \
  } else if (scope == MbarrierScope::relaxed_block) { \
    GL_SM90_ASM(head ".relaxed.cta" __VA_ARGS__);     \
  } else {                                            \
    GL_SM90_ASM(head ".relaxed.cluster" __VA_ARGS__); \
  }

#define GL_REMOTE_ARRIVAL(instruction, amount)                                                                         \
  GL_SCOPED_ASM(instruction, ".release", ".shared::cluster.b64 _, [%0], %1;" : : "r"(detail::shared_address(barrier)), \
                "r"(amount) : "memory")

__device__ __forceinline__ void mbarrier_arrive_remote(std::uint64_t* barrier, unsigned count = 1,
                                                       MbarrierScope scope = MbarrierScope::cluster, Site = {}) {
  GL_REMOTE_ARRIVAL("mbarrier.arrive", count);
}

__device__ __forceinline__ void mbarrier_arrive_expect_tx_remote(std::uint64_t* barrier, unsigned bytes,
                                                                 MbarrierScope scope = MbarrierScope::cluster,
                                                                 Site = {}) {
  GL_REMOTE_ARRIVAL("mbarrier.arrive.expect_tx", bytes);
}
#undef GL_REMOTE_ARRIVAL

#define GL_DEFINE_SCOPED_WAIT(name, instruction, Phase, constraint)                                               \
  __device__ __forceinline__ bool name(std::uint64_t* barrier, Phase phase, MbarrierScope scope, Site = {}) {     \
    unsigned passed = 0;                                                                                          \
    GL_SCOPED_ASM(                                                                                                \
        "{ .reg .pred p; " instruction, ".acquire",                                                               \
        ".shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }" : "=r"(passed) : "r"(detail::shared_address(barrier)), \
        constraint(phase) : "memory");                                                                            \
    return passed != 0;                                                                                           \
  }
GL_DEFINE_SCOPED_WAIT(mbarrier_test_wait, "mbarrier.test_wait", std::uint64_t, "l")
GL_DEFINE_SCOPED_WAIT(mbarrier_test_wait_parity, "mbarrier.test_wait.parity", unsigned, "r")
GL_DEFINE_SCOPED_WAIT(mbarrier_try_wait, "mbarrier.try_wait", std::uint64_t, "l")
GL_DEFINE_SCOPED_WAIT(mbarrier_try_wait_parity, "mbarrier.try_wait.parity", unsigned, "r")
#undef GL_DEFINE_SCOPED_WAIT
#undef GL_SCOPED_ASM

}  // namespace gridlock
