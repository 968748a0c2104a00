// Block barriers and mbarriers on the simulator. Where CUDA has no word, the name is PTX's.
#pragma once

#include <cstdint>

#include "gridlock/detail/sim_calls.hpp"
#include "gridlock/detail/sim_pointer.hpp"

namespace gridlock {

/// `threads` is a multiple of 32, or 0 for the whole block.
inline void bar_sync(unsigned id, unsigned threads = 0, Site site = {}) {
  detail::barrier(model::BarrierOp::sync, true, id, threads, false, site);
}

inline void bar_arrive(unsigned id, unsigned threads, Site site = {}) {
  detail::barrier(model::BarrierOp::arrive, true, id, threads, false, site);
}

inline unsigned bar_red_popc(unsigned id, unsigned threads, bool vote, Site site = {}) {
  return static_cast<unsigned>(detail::barrier(model::BarrierOp::count, true, id, threads, vote, site));
}

inline bool bar_red_and(unsigned id, unsigned threads, bool vote, Site site = {}) {
  return detail::barrier(model::BarrierOp::all, true, id, threads, vote, site) != 0;
}

inline bool bar_red_or(unsigned id, unsigned threads, bool vote, Site site = {}) {
  return detail::barrier(model::BarrierOp::any, true, id, threads, vote, site) != 0;
}

/// Unaligned: a warp's lanes may meet from different lines.
inline void barrier_sync(unsigned id = 0, unsigned threads = 0, Site site = {}) {
  detail::barrier(model::BarrierOp::sync, false, id, threads, false, site);
}

inline void mbarrier_init(Ptr<std::uint64_t> barrier, unsigned count, Site site = {}) {
  detail::mbarrier(model::MbarrierOp::init, barrier.address(), count, site);
}

inline void mbarrier_inval(Ptr<std::uint64_t> barrier, Site site = {}) {
  detail::mbarrier(model::MbarrierOp::inval, barrier.address(), 0, site);
}

/// Each kind of arrival returns a token that names the phase it arrived in.
inline std::uint64_t mbarrier_arrive(Ptr<std::uint64_t> barrier, unsigned count = 1, Site site = {}) {
  return detail::mbarrier(model::MbarrierOp::arrive, barrier.address(), count, site);
}

inline std::uint64_t mbarrier_arrive_no_complete(Ptr<std::uint64_t> barrier, unsigned count, Site site = {}) {
  return detail::mbarrier(model::MbarrierOp::arrive_no_complete, barrier.address(), count, site);
}

inline std::uint64_t mbarrier_arrive_drop(Ptr<std::uint64_t> barrier, unsigned count = 1, Site site = {}) {
  return detail::mbarrier(model::MbarrierOp::arrive_drop, barrier.address(), count, site);
}

inline std::uint64_t mbarrier_arrive_expect_tx(Ptr<std::uint64_t> barrier, unsigned bytes, Site site = {}) {
  return detail::mbarrier(model::MbarrierOp::arrive_expect_tx, barrier.address(), bytes, site);
}

inline void mbarrier_expect_tx(Ptr<std::uint64_t> barrier, unsigned bytes, Site site = {}) {
  detail::mbarrier(model::MbarrierOp::expect_tx, barrier.address(), bytes, site);
}

inline void mbarrier_complete_tx(Ptr<std::uint64_t> barrier, unsigned bytes, Site site = {}) {
  detail::mbarrier(model::MbarrierOp::complete_tx, barrier.address(), bytes, site);
}

inline bool mbarrier_test_wait(Ptr<std::uint64_t> barrier, std::uint64_t token, Site site = {}) {
  return detail::mbarrier(model::MbarrierOp::test_wait, barrier.address(), token, site) != 0;
}

inline bool mbarrier_test_wait_parity(Ptr<std::uint64_t> barrier, unsigned parity, Site site = {}) {
  return detail::mbarrier(model::MbarrierOp::test_wait_parity, barrier.address(), parity, site) != 0;
}

inline bool mbarrier_try_wait(Ptr<std::uint64_t> barrier, std::uint64_t token, Site site = {}) {
  return detail::mbarrier(model::MbarrierOp::try_wait, barrier.address(), token, site) != 0;
}

inline bool mbarrier_try_wait_parity(Ptr<std::uint64_t> barrier, unsigned parity, Site site = {}) {
  return detail::mbarrier(model::MbarrierOp::try_wait_parity, barrier.address(), parity, site) != 0;
}

inline unsigned mbarrier_pending_count(std::uint64_t token, Site site = {}) {
  return detail::mbarrier_pending_count(token, site);
}

}  // namespace gridlock

inline void __syncthreads(gridlock::Site site = {}) {
  gridlock::bar_sync(0, 0, site);
}

inline int __syncthreads_count(int predicate, gridlock::Site site = {}) {
  return static_cast<int>(gridlock::bar_red_popc(0, 0, predicate != 0, site));
}

inline int __syncthreads_and(int predicate, gridlock::Site site = {}) {
  return gridlock::bar_red_and(0, 0, predicate != 0, site) ? 1 : 0;
}

inline int __syncthreads_or(int predicate, gridlock::Site site = {}) {
  return gridlock::bar_red_or(0, 0, predicate != 0, site) ? 1 : 0;
}
