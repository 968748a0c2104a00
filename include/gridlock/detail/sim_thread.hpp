// A simulated thread's place in the launch, and the words that need no other thread.
#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "gridlock/detail/sim_calls.hpp"
#include "gridlock/detail/sim_pointer.hpp"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ _Pragma("GCC error \"declare shared memory as GL_SHARED(T, name, extent)\"")

#define threadIdx (::gridlock::detail::thread_context().thread_index)
#define blockIdx (::gridlock::detail::thread_context().block_index)
#define blockDim (::gridlock::detail::thread_context().block_shape)
#define gridDim (::gridlock::detail::thread_context().grid_shape)

/// Like `assert`, which also works, but NDEBUG does not remove it.
#define GL_ASSERT(condition) \
  ((condition) ? static_cast<void>(0) : ::gridlock::detail::fail_assertion(#condition, ::gridlock::Site()))

using dim3 = gridlock::Dim3;
inline constexpr int warpSize = 32;

namespace gridlock {

inline unsigned lane_id() {
  return detail::thread_context().lane;
}

/// 80 on sm_80, 90 on sm_90.
inline unsigned compute_capability() {
  return detail::thread_context().compute_capability;
}

inline unsigned device_rank() {
  return detail::thread_context().device_rank;
}

inline unsigned device_count() {
  return detail::thread_context().device_count;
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

inline int __popc(unsigned bits) {
  return std::popcount(bits);
}

inline int __popcll(unsigned long long bits) {
  return std::popcount(bits);
}

inline int __clz(int bits) {
  return std::countl_zero(static_cast<unsigned>(bits));
}

inline int __ffs(int bits) {
  return __builtin_ffs(bits);
}

inline unsigned __float_as_uint(float value) {
  return std::bit_cast<unsigned>(value);
}

inline float __uint_as_float(unsigned bits) {
  return std::bit_cast<float>(bits);
}

inline int __float_as_int(float value) {
  return std::bit_cast<int>(value);
}

inline float __int_as_float(int bits) {
  return std::bit_cast<float>(bits);
}

namespace gridlock::detail {

template <class Source>
concept Number = std::is_arithmetic_v<decltype(value_of(std::declval<Source>()))>;

template <class Left, class Right>
using Common = decltype(value_of(std::declval<Left>()) + value_of(std::declval<Right>()));

}  // namespace gridlock::detail

// As in CUDA, a NaN loses to a number.
template <class Left, class Right>
  requires(gridlock::detail::Number<Left> && gridlock::detail::Number<Right>)
gridlock::detail::Common<Left, Right> min(Left&& left, Right&& right) {
  const gridlock::detail::Common<Left, Right> first = gridlock::detail::value_of(std::forward<Left>(left));
  const gridlock::detail::Common<Left, Right> second = gridlock::detail::value_of(std::forward<Right>(right));
  return second < first || __builtin_isnan(static_cast<double>(first)) ? second : first;
}

template <class Left, class Right>
  requires(gridlock::detail::Number<Left> && gridlock::detail::Number<Right>)
gridlock::detail::Common<Left, Right> max(Left&& left, Right&& right) {
  const gridlock::detail::Common<Left, Right> first = gridlock::detail::value_of(std::forward<Left>(left));
  const gridlock::detail::Common<Left, Right> second = gridlock::detail::value_of(std::forward<Right>(right));
  return first < second || __builtin_isnan(static_cast<double>(first)) ? second : first;
}
