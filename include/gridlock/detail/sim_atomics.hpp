// Atomics and fences on the simulator: CUDA's built-in functions, and libcu++'s `cuda::atomic_ref`.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "gridlock/detail/sim_calls.hpp"
#include "gridlock/detail/sim_pointer.hpp"

namespace gridlock::detail {

template <class T>
concept AtomicInteger = std::integral<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);
template <class T>
concept AtomicNumber = AtomicInteger<T> || std::same_as<T, float> || std::same_as<T, double>;
template <class T>
concept AtomicCounter = std::same_as<T, unsigned>;
template <class T>
concept AtomicBits = AtomicInteger<T> || std::same_as<T, unsigned short>;

template <class T>
T update(Ptr<T> target, model::AtomicOp op, T operand, T expected, Semantics semantics, Site site) {
  return from_bits<T>(
      atomic(target.address(), op, value_type_of<T>(), to_bits(operand), to_bits(expected), semantics, site));
}

/// PTX has no sequentially consistent access: nvcc emits `fence.sc` and then a weaker one.
inline Semantics fenced_if_seq_cst(Semantics asked, model::Order after_fence, Site site) {
  if (asked.order != model::Order::seq_cst) return asked;
  fence(asked, site);
  return {after_fence, asked.scope};
}

template <class T>
T negated(T value) {
  if constexpr (std::integral<T>) {
    return static_cast<T>(std::make_unsigned_t<T>{0} - static_cast<std::make_unsigned_t<T>>(value));
  } else {
    return -value;
  }
}

}  // namespace gridlock::detail

// The built-in atomics are all relaxed. `operand` is an expression in the parameter `value`.
#define GL_DEFINE_ATOMIC(name, Types, op, operand, within)                                   \
  template <gridlock::detail::Types T>                                                       \
  T name(gridlock::Ptr<T> target, std::type_identity_t<T> value, gridlock::Site site = {}) { \
    return gridlock::detail::update<T>(target, gridlock::model::AtomicOp::op, operand, T{},  \
                                       {.scope = gridlock::model::Scope::within}, site);     \
  }

#define GL_DEFINE_ATOMICS(suffix, within)                                                                       \
  GL_DEFINE_ATOMIC(atomicAdd##suffix, AtomicNumber, add, value, within)                                         \
  GL_DEFINE_ATOMIC(atomicSub##suffix, AtomicInteger, add, gridlock::detail::negated(value), within)             \
  GL_DEFINE_ATOMIC(atomicExch##suffix, AtomicNumber, exchange, value, within)                                   \
  GL_DEFINE_ATOMIC(atomicMin##suffix, AtomicInteger, min, value, within)                                        \
  GL_DEFINE_ATOMIC(atomicMax##suffix, AtomicInteger, max, value, within)                                        \
  GL_DEFINE_ATOMIC(atomicInc##suffix, AtomicCounter, inc, value, within)                                        \
  GL_DEFINE_ATOMIC(atomicDec##suffix, AtomicCounter, dec, value, within)                                        \
  GL_DEFINE_ATOMIC(atomicAnd##suffix, AtomicInteger, bit_and, value, within)                                    \
  GL_DEFINE_ATOMIC(atomicOr##suffix, AtomicInteger, bit_or, value, within)                                      \
  GL_DEFINE_ATOMIC(atomicXor##suffix, AtomicInteger, bit_xor, value, within)                                    \
  template <gridlock::detail::AtomicBits T>                                                                     \
  T atomicCAS##suffix(gridlock::Ptr<T> target, std::type_identity_t<T> expected, std::type_identity_t<T> value, \
                      gridlock::Site site = {}) {                                                               \
    return gridlock::detail::update<T>(target, gridlock::model::AtomicOp::compare_and_swap, value, expected,    \
                                       {.scope = gridlock::model::Scope::within}, site);                        \
  }

GL_DEFINE_ATOMICS(, device)
GL_DEFINE_ATOMICS(_block, block)
GL_DEFINE_ATOMICS(_system, system)
#undef GL_DEFINE_ATOMICS
#undef GL_DEFINE_ATOMIC

namespace cuda {

using memory_order = gridlock::model::Order;
inline constexpr memory_order memory_order_relaxed = memory_order::relaxed;
inline constexpr memory_order memory_order_acquire = memory_order::acquire;
inline constexpr memory_order memory_order_release = memory_order::release;
inline constexpr memory_order memory_order_acq_rel = memory_order::acq_rel;
inline constexpr memory_order memory_order_seq_cst = memory_order::seq_cst;

using thread_scope = gridlock::model::Scope;
inline constexpr thread_scope thread_scope_block = thread_scope::block;
inline constexpr thread_scope thread_scope_device = thread_scope::device;
inline constexpr thread_scope thread_scope_system = thread_scope::system;

inline void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system,
                                gridlock::Site site = {}) {
  if (order != memory_order_relaxed) gridlock::detail::fence({order, scope}, site);
}

template <gridlock::detail::AtomicNumber T, thread_scope Scope = thread_scope_system>
class atomic_ref {
  using Op = gridlock::model::AtomicOp;
  using Site = gridlock::Site;

 public:
  explicit atomic_ref(gridlock::detail::Ref<T>&& element) : target_(&std::move(element)) {}

  [[nodiscard]] T load(memory_order order = memory_order_seq_cst, Site site = {}) const {
    const auto semantics = lowered(order, memory_order_acquire, site);
    return gridlock::detail::from_bits<T>(gridlock::detail::strong_load(target_.address(), sizeof(T), semantics, site));
  }

  void store(T value, memory_order order = memory_order_seq_cst, Site site = {}) const {
    const auto semantics = lowered(order, memory_order_relaxed, site);
    gridlock::detail::strong_store(target_.address(), sizeof(T), gridlock::detail::to_bits(value), semantics, site);
  }

#define GL_DEFINE_FETCH(name, op, operand, Types)                                  \
  T name(T value, memory_order order = memory_order_seq_cst, Site site = {}) const \
    requires gridlock::detail::Types<T>                                            \
  {                                                                                \
    return update(Op::op, operand, T{}, order, site);                              \
  }
  GL_DEFINE_FETCH(exchange, exchange, value, AtomicNumber)
  GL_DEFINE_FETCH(fetch_add, add, value, AtomicNumber)
  GL_DEFINE_FETCH(fetch_sub, add, gridlock::detail::negated(value), AtomicNumber)
  GL_DEFINE_FETCH(fetch_min, min, value, AtomicInteger)
  GL_DEFINE_FETCH(fetch_max, max, value, AtomicInteger)
  GL_DEFINE_FETCH(fetch_and, bit_and, value, AtomicInteger)
  GL_DEFINE_FETCH(fetch_or, bit_or, value, AtomicInteger)
  GL_DEFINE_FETCH(fetch_xor, bit_xor, value, AtomicInteger)
#undef GL_DEFINE_FETCH

  bool compare_exchange_strong(T& expected, T value, memory_order order = memory_order_seq_cst, Site site = {}) const {
    const T old = update(Op::compare_and_swap, value, expected, order, site);
    return gridlock::detail::to_bits(std::exchange(expected, old)) == gridlock::detail::to_bits(old);
  }

  /// One instruction serves both outcomes, so it takes the stronger of the two orders.
  bool compare_exchange_strong(T& expected, T value, memory_order success, memory_order failure, Site site = {}) const {
    const bool both = success == memory_order_release && failure == memory_order_acquire;
    const memory_order stronger = success < failure ? failure : success;
    return compare_exchange_strong(expected, value, both ? memory_order_acq_rel : stronger, site);
  }

  bool compare_exchange_weak(T& expected, T value, memory_order order = memory_order_seq_cst, Site site = {}) const {
    return compare_exchange_strong(expected, value, order, site);
  }

  bool compare_exchange_weak(T& expected, T value, memory_order success, memory_order failure, Site site = {}) const {
    return compare_exchange_strong(expected, value, success, failure, site);
  }

 private:
  static gridlock::detail::Semantics lowered(memory_order order, memory_order after_fence, Site site) {
    return gridlock::detail::fenced_if_seq_cst({order, Scope}, after_fence, site);
  }

  [[nodiscard]] T update(Op op, T operand, T expected, memory_order order, Site site) const {
    return gridlock::detail::update(target_, op, operand, expected, lowered(order, memory_order_acquire, site), site);
  }

  gridlock::Ptr<T> target_;
};

// Last, since from here on `std` in this namespace means this one.
namespace std {
using cuda::memory_order;
using cuda::memory_order_acq_rel;
using cuda::memory_order_acquire;
using cuda::memory_order_relaxed;
using cuda::memory_order_release;
using cuda::memory_order_seq_cst;
}  // namespace std

}  // namespace cuda

inline void __threadfence_block(gridlock::Site site = {}) {
  cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_block, site);
}

inline void __threadfence(gridlock::Site site = {}) {
  cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_device, site);
}

inline void __threadfence_system(gridlock::Site site = {}) {
  cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_system, site);
}
