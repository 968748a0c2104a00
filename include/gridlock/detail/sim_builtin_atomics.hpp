// nvcc's `__nv_atomic` functions on the simulator. They are CUDA's only atomics that have cluster scope.
#pragma once

#include <algorithm>
#include <type_traits>
#include <utility>

#include "gridlock/detail/sim_atomics.hpp"

// NOLINTBEGIN(readability-identifier-naming)
inline constexpr auto __NV_ATOMIC_RELAXED = gridlock::model::Order::relaxed;
inline constexpr auto __NV_ATOMIC_CONSUME = gridlock::model::Order::acquire;
inline constexpr auto __NV_ATOMIC_ACQUIRE = gridlock::model::Order::acquire;
inline constexpr auto __NV_ATOMIC_RELEASE = gridlock::model::Order::release;
inline constexpr auto __NV_ATOMIC_ACQ_REL = gridlock::model::Order::acq_rel;
inline constexpr auto __NV_ATOMIC_SEQ_CST = gridlock::model::Order::seq_cst;

inline constexpr auto __NV_THREAD_SCOPE_BLOCK = gridlock::model::Scope::block;
inline constexpr auto __NV_THREAD_SCOPE_CLUSTER = gridlock::model::Scope::cluster;
inline constexpr auto __NV_THREAD_SCOPE_DEVICE = gridlock::model::Scope::device;
inline constexpr auto __NV_THREAD_SCOPE_SYSTEM = gridlock::model::Scope::system;
// NOLINTEND(readability-identifier-naming)

namespace gridlock::detail {

/// Before sm_90, nvcc widens cluster scope to the device.
inline model::Scope compiled_scope(model::Scope asked) {
  return asked == model::Scope::cluster && launch_facts().compute_capability < 90 ? model::Scope::device : asked;
}

inline Semantics compiled(Semantics asked, model::Order after_fence, Site site) {
  return fenced_if_seq_cst({asked.order, compiled_scope(asked.scope)}, after_fence, site);
}

}  // namespace gridlock::detail

inline void __nv_atomic_thread_fence(cuda::memory_order order, cuda::thread_scope scope = __NV_THREAD_SCOPE_SYSTEM,
                                     gridlock::Site site = {}) {
  cuda::atomic_thread_fence(order, gridlock::detail::compiled_scope(scope), site);
}

template <class T, gridlock::detail::AtomicNumber Value = std::remove_const_t<T>>
Value __nv_atomic_load_n(gridlock::Ptr<T> source, cuda::memory_order order,
                         cuda::thread_scope scope = __NV_THREAD_SCOPE_SYSTEM, gridlock::Site site = {}) {
  const auto semantics = gridlock::detail::compiled({order, scope}, __NV_ATOMIC_ACQUIRE, site);
  return gridlock::detail::from_bits<Value>(
      gridlock::detail::strong_load(source.address(), sizeof(T), semantics, site));
}

template <gridlock::detail::AtomicNumber T>
void __nv_atomic_store_n(gridlock::Ptr<T> target, std::type_identity_t<T> value, cuda::memory_order order,
                         cuda::thread_scope scope = __NV_THREAD_SCOPE_SYSTEM, gridlock::Site site = {}) {
  const auto semantics = gridlock::detail::compiled({order, scope}, __NV_ATOMIC_RELAXED, site);
  gridlock::detail::strong_store(target.address(), sizeof(T), gridlock::detail::to_bits(value), semantics, site);
}

#define GL_DEFINE_BUILTIN(name, Types, op, operand)                                                           \
  template <gridlock::detail::Types T>                                                                        \
  T __nv_atomic_##name(gridlock::Ptr<T> target, std::type_identity_t<T> value, cuda::memory_order order,      \
                       cuda::thread_scope scope = __NV_THREAD_SCOPE_SYSTEM, gridlock::Site site = {}) {       \
    const auto semantics = gridlock::detail::compiled({order, scope}, __NV_ATOMIC_ACQUIRE, site);             \
    return gridlock::detail::update<T>(target, gridlock::model::AtomicOp::op, operand, T{}, semantics, site); \
  }
GL_DEFINE_BUILTIN(exchange_n, AtomicNumber, exchange, value)
GL_DEFINE_BUILTIN(fetch_add, AtomicNumber, add, value)
GL_DEFINE_BUILTIN(fetch_sub, AtomicNumber, add, gridlock::detail::negated(value))
GL_DEFINE_BUILTIN(fetch_min, AtomicInteger, min, value)
GL_DEFINE_BUILTIN(fetch_max, AtomicInteger, max, value)
GL_DEFINE_BUILTIN(fetch_and, AtomicInteger, bit_and, value)
GL_DEFINE_BUILTIN(fetch_or, AtomicInteger, bit_or, value)
GL_DEFINE_BUILTIN(fetch_xor, AtomicInteger, bit_xor, value)
#undef GL_DEFINE_BUILTIN

/// `expected` is a local. nvcc takes the later of the two orders, so `release` with `acquire` only releases.
template <gridlock::detail::AtomicInteger T>
bool __nv_atomic_compare_exchange_n(gridlock::Ptr<T> target, T* expected, std::type_identity_t<T> value, bool /*weak*/,
                                    cuda::memory_order success, cuda::memory_order failure,
                                    cuda::thread_scope scope = __NV_THREAD_SCOPE_SYSTEM, gridlock::Site site = {}) {
  const auto semantics = gridlock::detail::compiled({std::max(success, failure), scope}, __NV_ATOMIC_ACQUIRE, site);
  const T old = gridlock::detail::update<T>(target, gridlock::model::AtomicOp::compare_and_swap, value, *expected,
                                            semantics, site);
  return std::exchange(*expected, old) == old;
}
