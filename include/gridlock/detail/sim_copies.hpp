// Asynchronous copies on the simulator: CUDA's pipeline primitives, and PTX's names where CUDA has none.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "gridlock/detail/qualifiers.hpp"
#include "gridlock/detail/sim_calls.hpp"
#include "gridlock/detail/sim_pointer.hpp"

namespace gridlock {
namespace detail {

template <Reduction Op, class T>
constexpr CopyForm reducing(CopyRoute route) {
  return {.route = route, .reduces = true, .op = Op, .type = value_type_of<T>()};
}

}  // namespace detail

/// Like `__pipeline_arrive_on`, but it is one of the arrivals that the barrier was initialised with.
inline void cp_async_mbarrier_arrive_noinc(Ptr<std::uint64_t> barrier, Site site = {}) {
  detail::arrive_after_copies(barrier.address(), false, site);
}

/// Starts a copy from global to shared memory, which completes `bytes` on `barrier` when it lands.
template <class Target, class Source>
void cp_async_bulk(Ptr<Target> target, Ptr<Source> source, unsigned bytes, Ptr<std::uint64_t> barrier, Site site = {}) {
  detail::bulk_copy({.route = detail::CopyRoute::from_global}, target.address(), source.address(), bytes,
                    barrier.address(), site);
}

/// That copy, to the same place and the same barrier in each block whose rank is a bit of `ranks`.
template <class Target, class Source>
void cp_async_bulk_multicast(Ptr<Target> target, Ptr<Source> source, unsigned bytes, Ptr<std::uint64_t> barrier,
                             std::uint16_t ranks, Site site = {}) {
  detail::bulk_copy({.route = detail::CopyRoute::multicast, .ranks = ranks}, target.address(), source.address(), bytes,
                    barrier.address(), site);
}

/// Starts a copy from shared memory, which joins the thread's next bulk group.
template <class Target, class Source>
void cp_async_bulk_to_global(Ptr<Target> target, Ptr<Source> source, unsigned bytes, Site site = {}) {
  detail::bulk_copy({.route = detail::CopyRoute::to_global}, target.address(), source.address(), bytes, {}, site);
}

/// Starts a copy from this block's shared memory. `target` and `barrier` are mapped to one other block.
template <class Target, class Source>
void cp_async_bulk_to_peer(Ptr<Target> target, Ptr<Source> source, unsigned bytes, Ptr<std::uint64_t> barrier,
                           Site site = {}) {
  detail::bulk_copy({.route = detail::CopyRoute::to_peer}, target.address(), source.address(), bytes, barrier.address(),
                    site);
}

template <Reduction Op, class T, class Source>
void cp_reduce_async_bulk_to_global(Ptr<T> target, Ptr<Source> source, unsigned bytes, Site site = {}) {
  static_assert(detail::kReducesInGlobal<Op, T>, "PTX has no such reduction of this type");
  detail::bulk_copy(detail::reducing<Op, T>(detail::CopyRoute::to_global), target.address(), source.address(), bytes,
                    {}, site);
}

template <Reduction Op, class T, class Source>
void cp_reduce_async_bulk_to_peer(Ptr<T> target, Ptr<Source> source, unsigned bytes, Ptr<std::uint64_t> barrier,
                                  Site site = {}) {
  static_assert(detail::kReducesInShared<Op, T>, "PTX has no such reduction of this type in shared memory");
  detail::bulk_copy(detail::reducing<Op, T>(detail::CopyRoute::to_peer), target.address(), source.address(), bytes,
                    barrier.address(), site);
}

inline void cp_async_bulk_commit_group(Site site = {}) {
  detail::commit_group(model::GroupKind::bulk, site);
}

/// Waits for all but the thread's newest `pending` bulk groups.
inline void cp_async_bulk_wait_group(unsigned pending, Site site = {}) {
  detail::wait_group(model::GroupKind::bulk, false, pending, site);
}

/// Waits only until they have read their sources.
inline void cp_async_bulk_wait_group_read(unsigned pending, Site site = {}) {
  detail::wait_group(model::GroupKind::bulk, true, pending, site);
}

/// Starts a store that completes its size on `barrier`. Both pointers are mapped to one block of the cluster.
template <class T>
void st_async(Ptr<T> target, std::type_identity_t<T> value, Ptr<std::uint64_t> barrier, Site site = {}) {
  static_assert(detail::kCanStoreAsync<T>, "st.async stores 4, 8 or 16 bytes");
  std::array<std::uint64_t, 2> halves{};
  std::memcpy(halves.data(), &value, sizeof(T));
  detail::async_store({.route = detail::CopyRoute::to_peer}, target.address(), sizeof(T), halves[0], halves[1],
                      barrier.address(), site);
}

template <Reduction Op, class T>
void red_async(Ptr<T> target, std::type_identity_t<T> value, Ptr<std::uint64_t> barrier, Site site = {}) {
  static_assert(detail::kReducesInShared<Op, T>, "PTX has no such reduction of this type in shared memory");
  detail::async_store(detail::reducing<Op, T>(detail::CopyRoute::to_peer), target.address(), sizeof(T),
                      detail::to_bits(value), 0, barrier.address(), site);
}

/// Each orders earlier ordinary accesses before later bulk copies: in all memory, or in one space.
inline void fence_proxy_async(Site site = {}) {
  detail::proxy_fence(true, true, site);
}

inline void fence_proxy_async_global(Site site = {}) {
  detail::proxy_fence(true, false, site);
}

inline void fence_proxy_async_shared(Site site = {}) {
  detail::proxy_fence(false, true, site);
}

}  // namespace gridlock

/// Starts a copy of 4, 8 or 16 bytes from global to shared memory. The last `zfill` of them are zeroed and not read.
template <class Target, class Source>
void __pipeline_memcpy_async(gridlock::Ptr<Target> target, gridlock::Ptr<Source> source, std::size_t size_and_align,
                             std::size_t zfill = 0, gridlock::Site site = {}) {
  gridlock::detail::element_copy(target.address(), source.address(), size_and_align, zfill, site);
}

inline void __pipeline_commit(gridlock::Site site = {}) {
  gridlock::detail::commit_group(gridlock::model::GroupKind::cp_async, site);
}

/// Waits for all but the thread's newest `prior` groups.
inline void __pipeline_wait_prior(std::size_t prior, gridlock::Site site = {}) {
  gridlock::detail::wait_group(gridlock::model::GroupKind::cp_async, false, prior, site);
}

/// Keeps the barrier's phase open until the thread's earlier copies have landed.
inline void __pipeline_arrive_on(gridlock::Ptr<std::uint64_t> barrier, gridlock::Site site = {}) {
  gridlock::detail::arrive_after_copies(barrier.address(), true, site);
}
