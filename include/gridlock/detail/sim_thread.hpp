// A simulated thread's place in the launch, and how it sleeps and stops.
#pragma once

#include "gridlock/detail/sim_calls.hpp"
#include "gridlock/detail/sim_pointer.hpp"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __restrict__
#define __align__(bytes) alignas(bytes)
#define __shared__ _Pragma("GCC error \"declare shared memory as GL_SHARED(T, name, extent)\"")

#define threadIdx (::gridlock::detail::thread_place().index)
#define blockIdx (::gridlock::detail::block_place().index)
#define blockDim (::gridlock::detail::launch_facts().block_shape)
#define gridDim (::gridlock::detail::launch_facts().grid_shape)

/// Like `assert`, which also works, but NDEBUG does not remove it.
#define GL_ASSERT(condition) \
  ((condition) ? static_cast<void>(0) : ::gridlock::detail::fail_assertion(#condition, ::gridlock::Site()))

using dim3 = gridlock::Dim3;
using uint3 = gridlock::Dim3;
inline constexpr int warpSize = 32;

namespace gridlock {

inline unsigned lane_id() {
  return detail::thread_place().lane;
}

/// 80 on sm_80, 90 on sm_90.
inline unsigned compute_capability() {
  return detail::launch_facts().compute_capability;
}

inline unsigned device_rank() {
  return detail::launch_facts().device_count == 1 ? 0 : detail::block_place().device_rank;
}

inline unsigned device_count() {
  return detail::launch_facts().device_count;
}

/// The word that the driver gives a cooperative grid for its barrier.
inline Ptr<unsigned> grid_counter(Site site = {}) {
  return Ptr<unsigned>(detail::grid_counter_address(site));
}

}  // namespace gridlock

inline void __nanosleep(unsigned /*nanoseconds*/, gridlock::Site site = {}) {
  gridlock::detail::sleep(site);
}

[[noreturn]] inline void __trap(gridlock::Site site = {}) {
  gridlock::detail::trap(site);
}
