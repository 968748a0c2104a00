// Under nvcc: asynchronous copies. CUDA has words for cp.async, and the rest is inline PTX.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "gridlock/detail/card_words.cuh"
#include "gridlock/detail/qualifiers.hpp"

#ifdef GRIDLOCK_CARD_IMAGE
#define __pipeline_memcpy_async(...) (GL_PACE(), __pipeline_memcpy_async(__VA_ARGS__))
#define __pipeline_wait_prior(...) (GL_PACE(), __pipeline_wait_prior(__VA_ARGS__))
#endif

#define GL_COMPLETES ".mbarrier::complete_tx::bytes"
#define GL_IN_SHARED(pointer) "r"(detail::shared_address(pointer))
#define GL_IN_GLOBAL(pointer) "l"(__cvta_generic_to_global(pointer))

// These call `emit` with the qualifiers for `Op` and `T`. `kind` is a type's letter.
#define GL_WITH_SIZE(emit, kind)  \
  if constexpr (sizeof(T) == 4) { \
    emit(kind "32");              \
  } else {                        \
    emit(kind "64");              \
  }
#define GL_WITH_TYPE(emit, op)                 \
  if constexpr (std::is_floating_point_v<T>) { \
    GL_WITH_SIZE(emit, op ".f")                \
  } else if constexpr (std::is_signed_v<T>) {  \
    GL_WITH_SIZE(emit, op ".s")                \
  } else {                                     \
    GL_WITH_SIZE(emit, op ".u")                \
  }
#define GL_WITH_REDUCTION(emit)                    \
  if constexpr (Op == Reduction::add) {            \
    GL_WITH_TYPE(emit, ".add")                     \
  } else if constexpr (Op == Reduction::min) {     \
    GL_WITH_TYPE(emit, ".min")                     \
  } else if constexpr (Op == Reduction::max) {     \
    GL_WITH_TYPE(emit, ".max")                     \
  } else if constexpr (Op == Reduction::inc) {     \
    emit(".inc.u32");                              \
  } else if constexpr (Op == Reduction::dec) {     \
    emit(".dec.u32");                              \
  } else if constexpr (Op == Reduction::bit_and) { \
    GL_WITH_SIZE(emit, ".and.b")                   \
  } else if constexpr (Op == Reduction::bit_or) {  \
    GL_WITH_SIZE(emit, ".or.b")                    \
  } else {                                         \
    GL_WITH_SIZE(emit, ".xor.b")                   \
  }

namespace gridlock {
namespace detail {

/// PTX takes the count only as a constant.
template <bool ReadsOnly, unsigned Most = kMostPendingGroups>
__device__ __forceinline__ void wait_for_bulk_groups(unsigned pending) {
  if constexpr (Most != 0) {
    if (pending < Most) return wait_for_bulk_groups<ReadsOnly, Most - 1>(pending);
  }
  if constexpr (ReadsOnly) {
    GL_SM90_ASM("cp.async.bulk.wait_group.read %0;" : : "n"(Most) : "memory");
  } else {
    GL_SM90_ASM("cp.async.bulk.wait_group %0;" : : "n"(Most) : "memory");
  }
}

}  // namespace detail

__device__ __forceinline__ void cp_async_mbarrier_arrive_noinc(std::uint64_t* barrier, Site = {}) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" : : GL_IN_SHARED(barrier) : "memory");
}

template <class Target, class Source>
__device__ __forceinline__ void cp_async_bulk(Target* target, Source* source, unsigned bytes, std::uint64_t* barrier,
                                              Site = {}) {
  GL_PACE();
  GL_SM90_ASM("cp.async.bulk.shared::cluster.global" GL_COMPLETES " [%0], [%1], %2, [%3];" : : GL_IN_SHARED(target),
              GL_IN_GLOBAL(source), "r"(bytes), GL_IN_SHARED(barrier) : "memory");
}

template <class Target, class Source>
__device__ __forceinline__ void cp_async_bulk_multicast(Target* target, Source* source, unsigned bytes,
                                                        std::uint64_t* barrier, std::uint16_t ranks, Site = {}) {
  GL_PACE();
  GL_SM90_ASM("cp.async.bulk.shared::cluster.global" GL_COMPLETES
              ".multicast::cluster [%0], [%1], %2, [%3], %4;" : : GL_IN_SHARED(target),
              GL_IN_GLOBAL(source), "r"(bytes), GL_IN_SHARED(barrier), "h"(ranks) : "memory");
}

#define GL_TO_GLOBAL(name, qualifiers)                                                                      \
  GL_SM90_ASM(name ".global.shared::cta.bulk_group" qualifiers " [%0], [%1], %2;" : : GL_IN_GLOBAL(target), \
              GL_IN_SHARED(source), "r"(bytes) : "memory")
#define GL_TO_PEER(name, qualifiers)                                      \
  GL_SM90_ASM(name ".shared::cluster.shared::cta" GL_COMPLETES qualifiers \
                   " [%0], [%1], %2, [%3];" : : GL_IN_SHARED(target),     \
              GL_IN_SHARED(source), "r"(bytes), GL_IN_SHARED(barrier) : "memory")
#define GL_REDUCE_TO_GLOBAL(qualifiers) GL_TO_GLOBAL("cp.reduce.async.bulk", qualifiers)
#define GL_REDUCE_TO_PEER(qualifiers) GL_TO_PEER("cp.reduce.async.bulk", qualifiers)

template <class Target, class Source>
__device__ __forceinline__ void cp_async_bulk_to_global(Target* target, Source* source, unsigned bytes, Site = {}) {
  GL_PACE();
  GL_TO_GLOBAL("cp.async.bulk", "");
}

template <class Target, class Source>
__device__ __forceinline__ void cp_async_bulk_to_peer(Target* target, Source* source, unsigned bytes,
                                                      std::uint64_t* barrier, Site = {}) {
  GL_PACE();
  GL_TO_PEER("cp.async.bulk", "");
}

template <Reduction Op, class T, class Source>
__device__ __forceinline__ void cp_reduce_async_bulk_to_global(T* target, Source* source, unsigned bytes, Site = {}) {
  static_assert(detail::kReducesInGlobal<Op, T>, "PTX has no such reduction of this type");
  GL_PACE();
  GL_WITH_REDUCTION(GL_REDUCE_TO_GLOBAL)
}

template <Reduction Op, class T, class Source>
__device__ __forceinline__ void cp_reduce_async_bulk_to_peer(T* target, Source* source, unsigned bytes,
                                                             std::uint64_t* barrier, Site = {}) {
  static_assert(detail::kReducesInShared<Op, T>, "PTX has no such reduction of this type in shared memory");
  GL_PACE();
  GL_WITH_REDUCTION(GL_REDUCE_TO_PEER)
}

__device__ __forceinline__ void cp_async_bulk_commit_group(Site = {}) {
  GL_SM90_ASM("cp.async.bulk.commit_group;" : : : "memory");
}

__device__ __forceinline__ void cp_async_bulk_wait_group(unsigned pending, Site = {}) {
  detail::wait_for_bulk_groups<false>(pending);
}

__device__ __forceinline__ void cp_async_bulk_wait_group_read(unsigned pending, Site = {}) {
  detail::wait_for_bulk_groups<true>(pending);
}

#define GL_ST_ASYNC(type, operands, ...)                                                                               \
  GL_SM90_ASM("st.async.weak.shared::cluster" GL_COMPLETES type " [%0], " operands ", [%1];" : : GL_IN_SHARED(target), \
              GL_IN_SHARED(barrier), __VA_ARGS__ : "memory")

template <class T>
__device__ __forceinline__ void st_async(T* target, std::remove_cv_t<T> value, std::uint64_t* barrier, Site = {}) {
  static_assert(detail::kCanStoreAsync<T>, "st.async stores 4, 8 or 16 bytes");
  GL_PACE();
  std::uint64_t halves[2] = {};
  memcpy(halves, &value, sizeof(T));
  if constexpr (sizeof(T) == 4) {
    GL_ST_ASYNC(".b32", "%2", "r"(static_cast<unsigned>(halves[0])));
  } else if constexpr (sizeof(T) == 8) {
    GL_ST_ASYNC(".b64", "%2", "l"(halves[0]));
  } else {
    GL_ST_ASYNC(".v2.b64", "{%2, %3}", "l"(halves[0]), "l"(halves[1]));
  }
}

#define GL_RED_ASYNC(qualifiers, operand)                                         \
  GL_SM90_ASM("red.async.relaxed.cluster.shared::cluster" GL_COMPLETES qualifiers \
              " [%0], %2, [%1];" : : GL_IN_SHARED(target),                        \
              GL_IN_SHARED(barrier), operand : "memory")
#define GL_RED_ASYNC_WORD(qualifiers) GL_RED_ASYNC(qualifiers, "r"(value))

template <Reduction Op, class T>
__device__ __forceinline__ void red_async(T* target, std::remove_cv_t<T> value, std::uint64_t* barrier, Site = {}) {
  static_assert(detail::kReducesInShared<Op, T>, "PTX has no such reduction of this type in shared memory");
  GL_PACE();
  if constexpr (sizeof(T) == 8) {
    GL_RED_ASYNC(".add.u64", "l"(value));
  } else {
    GL_WITH_REDUCTION(GL_RED_ASYNC_WORD)
  }
}

__device__ __forceinline__ void fence_proxy_async(Site = {}) {
  GL_SM90_ASM("fence.proxy.async;" : : : "memory");
}

__device__ __forceinline__ void fence_proxy_async_global(Site = {}) {
  GL_SM90_ASM("fence.proxy.async.global;" : : : "memory");
}

__device__ __forceinline__ void fence_proxy_async_shared(Site = {}) {
  GL_SM90_ASM("fence.proxy.async.shared::cta;" : : : "memory");
}

}  // namespace gridlock

#undef GL_COMPLETES
#undef GL_IN_SHARED
#undef GL_IN_GLOBAL
#undef GL_WITH_SIZE
#undef GL_WITH_TYPE
#undef GL_WITH_REDUCTION
#undef GL_TO_GLOBAL
#undef GL_TO_PEER
#undef GL_REDUCE_TO_GLOBAL
#undef GL_REDUCE_TO_PEER
#undef GL_ST_ASYNC
#undef GL_RED_ASYNC
#undef GL_RED_ASYNC_WORD
