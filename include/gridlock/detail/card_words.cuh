// Under nvcc: raw pointers, and inline PTX for what CUDA has no word for. Needs C++17 and sm_80.
#pragma once

#include <cstdint>
#include <cuda/atomic>

#ifdef GRIDLOCK_CARD_IMAGE
#include "gridlock/detail/card_harness.cuh"
#else
#define GL_PACE() static_cast<void>(0)
#endif

#define GL_SHARED(T, name, extent) static __shared__ __align__(16)::gridlock::detail::Identity<T> name[extent]
#define GL_ASSERT(condition) ((condition) ? static_cast<void>(0) : __trap())

// On sm_80 the simulator reports these operations as a misuse, and a card traps.
#if __CUDA_ARCH__ >= 900
#define GL_SM90_ASM(...) asm volatile(__VA_ARGS__)
#else
#define GL_SM90_ASM(...) __trap()
#endif

namespace gridlock {

template <class T>
using Ptr = T*;

struct Site {};

namespace detail {

template <class T>
using Identity = T;

__device__ __forceinline__ unsigned shared_address(const volatile void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(const_cast<const void*>(pointer)));
}

}  // namespace detail

template <class T>
__device__ __forceinline__ volatile T* as_volatile(T* pointer) {
  GL_PACE();
  return pointer;
}

template <class To, class From>
__device__ __forceinline__ To* pointer_cast(From* pointer) {
  return reinterpret_cast<To*>(pointer);
}

template <class T>
__device__ __forceinline__ T* dynamic_shared() {
  extern __shared__ __align__(16) unsigned char gridlock_dynamic_shared[];
  return reinterpret_cast<T*>(gridlock_dynamic_shared);
}

__device__ __forceinline__ unsigned lane_id() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

__device__ __forceinline__ unsigned compute_capability() {
#ifdef __CUDA_ARCH__
  return __CUDA_ARCH__ / 10;
#else
  return 0;
#endif
}

// CUDA 13 has dropped launches on several devices.
__device__ __forceinline__ unsigned device_rank() {
  return 0;
}

__device__ __forceinline__ unsigned device_count() {
  return 1;
}

// The driver passes a cooperative grid's workspace, a size and then the counter, in two environment registers.
__device__ __forceinline__ unsigned* grid_counter(Site = {}) {
  unsigned high;
  unsigned low;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  auto* workspace = reinterpret_cast<unsigned*>(static_cast<std::uint64_t>(high) << 32 | low);
  if (workspace == nullptr) __trap();
  return workspace + 1;
}

// PTX leaves the count out for a whole block.
#define GL_BARRIER(instruction, id, threads)                                   \
  GL_PACE();                                                                   \
  if (threads == 0) {                                                          \
    asm volatile(instruction " %0;" : : "r"(id) : "memory");                   \
  } else {                                                                     \
    asm volatile(instruction " %0, %1;" : : "r"(id), "r"(threads) : "memory"); \
  }

__device__ __forceinline__ void bar_sync(unsigned id, unsigned threads = 0, Site = {}) {
  GL_BARRIER("bar.sync", id, threads);
}

__device__ __forceinline__ void barrier_sync(unsigned id = 0, unsigned threads = 0, Site = {}) {
  GL_BARRIER("barrier.sync", id, threads);
}
#undef GL_BARRIER

__device__ __forceinline__ void bar_arrive(unsigned id, unsigned threads, Site = {}) {
  GL_PACE();
  asm volatile("bar.arrive %0, %1;" : : "r"(id), "r"(threads) : "memory");
}

#define GL_REDUCE(instruction, count, finish)                                                          \
  asm volatile("{ .reg .pred p, q; setp.ne.u32 p, %3, 0; " instruction ", %1, " count "p; " finish "}" \
               : "=r"(result)                                                                          \
               : "r"(id), "r"(threads), "r"(static_cast<unsigned>(vote))                               \
               : "memory")
#define GL_DEFINE_BARRIER_REDUCTION(Result, name, instruction, finish)                          \
  __device__ __forceinline__ Result name(unsigned id, unsigned threads, bool vote, Site = {}) { \
    unsigned result;                                                                            \
    if (threads == 0) {                                                                         \
      GL_REDUCE(instruction, "", finish);                                                       \
    } else {                                                                                    \
      GL_REDUCE(instruction, "%2, ", finish);                                                   \
    }                                                                                           \
    return result;                                                                              \
  }
GL_DEFINE_BARRIER_REDUCTION(unsigned, bar_red_popc, "bar.red.popc.u32 %0", "")
GL_DEFINE_BARRIER_REDUCTION(bool, bar_red_and, "bar.red.and.pred q", "selp.u32 %0, 1, 0, q; ")
GL_DEFINE_BARRIER_REDUCTION(bool, bar_red_or, "bar.red.or.pred q", "selp.u32 %0, 1, 0, q; ")
#undef GL_DEFINE_BARRIER_REDUCTION
#undef GL_REDUCE

__device__ __forceinline__ void mbarrier_init(std::uint64_t* barrier, unsigned count, Site = {}) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" : : "r"(detail::shared_address(barrier)), "r"(count) : "memory");
}

__device__ __forceinline__ void mbarrier_inval(std::uint64_t* barrier, Site = {}) {
  asm volatile("mbarrier.inval.shared.b64 [%0];" : : "r"(detail::shared_address(barrier)) : "memory");
}

#define GL_ARRIVAL_OPERANDS(amount) "=l"(token) : "r"(detail::shared_address(barrier)), "r"(amount) : "memory"

// A count without `.noComplete` needs sm_90.
#define GL_DEFINE_ARRIVAL(name, instruction)                                                             \
  __device__ __forceinline__ std::uint64_t name(std::uint64_t* barrier, unsigned count = 1, Site = {}) { \
    GL_PACE();                                                                                           \
    std::uint64_t token = 0;                                                                             \
    if (count == 1) {                                                                                    \
      asm volatile(instruction ".shared.b64 %0, [%1];" : GL_ARRIVAL_OPERANDS(count));                    \
    } else {                                                                                             \
      GL_SM90_ASM(instruction ".shared.b64 %0, [%1], %2;" : GL_ARRIVAL_OPERANDS(count));                 \
    }                                                                                                    \
    return token;                                                                                        \
  }
GL_DEFINE_ARRIVAL(mbarrier_arrive, "mbarrier.arrive")
GL_DEFINE_ARRIVAL(mbarrier_arrive_drop, "mbarrier.arrive_drop")
#undef GL_DEFINE_ARRIVAL

__device__ __forceinline__ std::uint64_t mbarrier_arrive_no_complete(std::uint64_t* barrier, unsigned count,
                                                                     Site = {}) {
  std::uint64_t token;
  asm volatile("mbarrier.arrive.noComplete.shared.b64 %0, [%1], %2;" : GL_ARRIVAL_OPERANDS(count));
  return token;
}

__device__ __forceinline__ std::uint64_t mbarrier_arrive_expect_tx(std::uint64_t* barrier, unsigned bytes, Site = {}) {
  GL_PACE();
  std::uint64_t token = 0;
  GL_SM90_ASM("mbarrier.arrive.expect_tx.shared.b64 %0, [%1], %2;" : GL_ARRIVAL_OPERANDS(bytes));
  return token;
}
#undef GL_ARRIVAL_OPERANDS

__device__ __forceinline__ void mbarrier_expect_tx(std::uint64_t* barrier, unsigned bytes, Site = {}) {
  GL_SM90_ASM("mbarrier.expect_tx.shared.b64 [%0], %1;" : : "r"(detail::shared_address(barrier)),
              "r"(bytes) : "memory");
}

__device__ __forceinline__ void mbarrier_complete_tx(std::uint64_t* barrier, unsigned bytes, Site = {}) {
  GL_SM90_ASM("mbarrier.complete_tx.shared.b64 [%0], %1;" : : "r"(detail::shared_address(barrier)),
              "r"(bytes) : "memory");
}

#define GL_DEFINE_WAIT(name, emit, instruction, Phase, constraint)                                                 \
  __device__ __forceinline__ bool name(std::uint64_t* barrier, Phase phase, Site = {}) {                           \
    GL_PACE();                                                                                                     \
    unsigned passed = 0;                                                                                           \
    emit("{ .reg .pred p; " instruction                                                                            \
         ".shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }" : "=r"(passed) : "r"(detail::shared_address(barrier)), \
         constraint(phase) : "memory");                                                                            \
    return passed != 0;                                                                                            \
  }
GL_DEFINE_WAIT(mbarrier_test_wait, asm volatile, "mbarrier.test_wait", std::uint64_t, "l")
GL_DEFINE_WAIT(mbarrier_test_wait_parity, asm volatile, "mbarrier.test_wait.parity", unsigned, "r")
GL_DEFINE_WAIT(mbarrier_try_wait, GL_SM90_ASM, "mbarrier.try_wait", std::uint64_t, "l")
GL_DEFINE_WAIT(mbarrier_try_wait_parity, GL_SM90_ASM, "mbarrier.try_wait.parity", unsigned, "r")
#undef GL_DEFINE_WAIT

__device__ __forceinline__ unsigned mbarrier_pending_count(std::uint64_t token, Site = {}) {
  unsigned count;
  asm volatile("mbarrier.pending_count.b64 %0, %1;" : "=r"(count) : "l"(token));
  return count;
}

}  // namespace gridlock
