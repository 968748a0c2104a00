// Warp collectives on the simulator.
#pragma once

#include <type_traits>
#include <utility>

#include "gridlock/detail/sim_calls.hpp"
#include "gridlock/detail/sim_pointer.hpp"

namespace gridlock::detail {

/// CUDA's overloads take int and wider types, so narrower ones are promoted.
template <class Source>
auto promoted(Source&& source) {
  return +value_of(std::forward<Source>(source));
}

template <class T>
T shuffled(model::CollectiveOp op, unsigned mask, T value, unsigned selector, int width, Site site) {
  // The instruction moves bits: lanes meet whatever their C++ types are, provided the size is the same.
  const model::ValueType bits = sizeof(T) == 8 ? model::ValueType::u64 : model::ValueType::u32;
  return from_bits<T>(shuffle(op, bits, mask, to_bits(value), selector, width, site));
}

template <class T>
unsigned matched(model::CollectiveOp op, unsigned mask, T value, Site site) {
  const model::ValueType bits = sizeof(T) == 8 ? model::ValueType::u64 : model::ValueType::u32;
  return static_cast<unsigned>(collective(op, bits, mask, to_bits(value), site));
}

template <class T>
T reduced(model::CollectiveOp op, unsigned mask, T value, Site site) {
  static_assert(std::is_same_v<T, int> || std::is_same_v<T, unsigned>, "a warp reduction takes int or unsigned");
  return from_bits<T>(collective(op, value_type_of<T>(), mask, to_bits(value), site));
}

}  // namespace gridlock::detail

#define GL_DEFINE_SHUFFLE(name, op)                                                                         \
  template <class Source>                                                                                   \
  auto name(unsigned mask, Source&& value, unsigned selector, int width = 32, gridlock::Site site = {}) {   \
    const auto own = gridlock::detail::promoted(std::forward<Source>(value));                               \
    return gridlock::detail::shuffled(gridlock::model::CollectiveOp::op, mask, own, selector, width, site); \
  }
GL_DEFINE_SHUFFLE(__shfl_sync, shuffle_index)
GL_DEFINE_SHUFFLE(__shfl_up_sync, shuffle_up)
GL_DEFINE_SHUFFLE(__shfl_down_sync, shuffle_down)
GL_DEFINE_SHUFFLE(__shfl_xor_sync, shuffle_xor)
#undef GL_DEFINE_SHUFFLE

#define GL_DEFINE_VOTE(Result, name, op)                                                                             \
  inline Result name(unsigned mask, int predicate, gridlock::Site site = {}) {                                       \
    return static_cast<Result>(gridlock::detail::matched(gridlock::model::CollectiveOp::op, mask, predicate, site)); \
  }
GL_DEFINE_VOTE(unsigned, __ballot_sync, ballot)
GL_DEFINE_VOTE(int, __all_sync, all)
GL_DEFINE_VOTE(int, __any_sync, any)
GL_DEFINE_VOTE(int, __uni_sync, uniform)
#undef GL_DEFINE_VOTE

#define GL_DEFINE_REDUCTION(name, op)                                                     \
  template <class Source>                                                                 \
  auto name(unsigned mask, Source&& value, gridlock::Site site = {}) {                    \
    const auto own = gridlock::detail::promoted(std::forward<Source>(value));             \
    return gridlock::detail::reduced(gridlock::model::CollectiveOp::op, mask, own, site); \
  }
GL_DEFINE_REDUCTION(__reduce_add_sync, reduce_add)
GL_DEFINE_REDUCTION(__reduce_min_sync, reduce_min)
GL_DEFINE_REDUCTION(__reduce_max_sync, reduce_max)
GL_DEFINE_REDUCTION(__reduce_and_sync, reduce_and)
GL_DEFINE_REDUCTION(__reduce_or_sync, reduce_or)
GL_DEFINE_REDUCTION(__reduce_xor_sync, reduce_xor)
#undef GL_DEFINE_REDUCTION

template <class Source>
unsigned __match_any_sync(unsigned mask, Source&& value, gridlock::Site site = {}) {
  const auto own = gridlock::detail::promoted(std::forward<Source>(value));
  return gridlock::detail::matched(gridlock::model::CollectiveOp::match_any, mask, own, site);
}

template <class Source>
unsigned __match_all_sync(unsigned mask, Source&& value, int* all_equal, gridlock::Site site = {}) {
  const auto own = gridlock::detail::promoted(std::forward<Source>(value));
  const unsigned lanes = gridlock::detail::matched(gridlock::model::CollectiveOp::match_all, mask, own, site);
  *all_equal = lanes != 0 ? 1 : 0;
  return lanes;
}

inline void __syncwarp(unsigned mask = 0xffffffffU, gridlock::Site site = {}) {
  gridlock::detail::matched(gridlock::model::CollectiveOp::sync, mask, 0, site);
}

inline unsigned __activemask(gridlock::Site site = {}) {
  return static_cast<unsigned>(gridlock::detail::active_mask(site));
}
