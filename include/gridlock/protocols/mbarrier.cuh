// An mbarrier with blocking waits, for sm_80 and sm_90. The set of operations is that of nvFuser's wrappers.
#pragma once

#include <cstdint>

#include "gridlock/kernel.hpp"

namespace gridlock::protocols {

class Mbarrier {
 public:
  /// `word` is in shared memory.
  __device__ explicit Mbarrier(Ptr<std::uint64_t> word) : word_(word) {}

  /// One thread calls this. It orders nothing, so a block barrier must follow.
  __device__ void init(unsigned arrivals = 1, Site site = {}) const { mbarrier_init(word_, arrivals, site); }
  __device__ void inval(Site site = {}) const { mbarrier_inval(word_, site); }

  // NOLINTBEGIN(modernize-use-nodiscard): a thread that waits on a parity has no use for the token.
  __device__ std::uint64_t arrive(Site site = {}) const { return mbarrier_arrive(word_, 1, site); }

  /// The phase then also waits for `bytes` from bulk copies. Needs sm_90.
  __device__ std::uint64_t arrive_expect_tx(unsigned bytes, Site site = {}) const {
    return mbarrier_arrive_expect_tx(word_, bytes, site);
  }
  // NOLINTEND(modernize-use-nodiscard)

  /// Returns once the phase that `token` arrived in is over. It must do so before the next one ends.
  __device__ void wait(std::uint64_t token, Site site = {}) const {
    while (!(has_try_wait() ? mbarrier_try_wait(word_, token, site) : mbarrier_test_wait(word_, token, site))) {
      pause();
    }
  }

  /// Returns once the current phase has the other parity. Phases start at 0.
  __device__ void wait_parity(unsigned parity, Site site = {}) const {
    while (!(has_try_wait() ? mbarrier_try_wait_parity(word_, parity, site)
                            : mbarrier_test_wait_parity(word_, parity, site))) {
      pause();
    }
  }

  [[nodiscard]] __device__ Ptr<std::uint64_t> word() const { return word_; }

 private:
  static __device__ bool has_try_wait() { return compute_capability() >= 90; }

  /// `try_wait` sleeps by itself.
  static __device__ void pause() {
    if (!has_try_wait()) __nanosleep(20);
  }

  Ptr<std::uint64_t> word_;
};

}  // namespace gridlock::protocols
