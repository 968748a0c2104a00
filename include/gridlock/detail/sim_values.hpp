// CUDA's functions and types for plain values.
#pragma once

#include <bit>
#include <cmath>
#include <cstdio>
#include <type_traits>
#include <utility>

#include "gridlock/detail/sim_pointer.hpp"

// NOLINTBEGIN(readability-identifier-naming)
#define GL_DEFINE_VECTORS(name, T)                    \
  struct alignas(2 * sizeof(T)) name##2 {             \
    T x, y;                                           \
  };                                                  \
  struct alignas(4 * sizeof(T)) name##4 {             \
    T x, y, z, w;                                     \
  };                                                  \
  inline name##2 make_##name##2(T x, T y) {           \
    return {x, y};                                    \
  }                                                   \
  inline name##4 make_##name##4(T x, T y, T z, T w) { \
    return {x, y, z, w};                              \
  }
GL_DEFINE_VECTORS(int, int)
GL_DEFINE_VECTORS(uint, unsigned)
GL_DEFINE_VECTORS(float, float)
#undef GL_DEFINE_VECTORS
// NOLINTEND(readability-identifier-naming)

template <class T>
std::remove_cv_t<T> __ldg(gridlock::Ptr<T> source, gridlock::Site site = {}) {
  return source[{0, site}];
}

/// `...` would pass an element's stand-in and not its value.
template <class... Args>
  requires(gridlock::detail::kIsRef<Args> || ...)
int printf(const char* format, Args&&... args) {
  return std::printf(format, gridlock::detail::value_of(std::forward<Args>(args))...);
}

inline float rsqrtf(float value) {
  return 1.0F / std::sqrt(value);
}

inline int __ffsll(long long bits) {
  return __builtin_ffsll(bits);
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
