// The places in the program's code that touch shared memory: their lines, and whether they poll.
#pragma once

#include "sim/cuda/host/touch.hpp"

namespace gridlock::sim::cuda {

class AccessSite {
 public:
  /// Returns whether it is a poll: a load that repeats the last one.
  bool note(const Touch& touch);

  /// `bytes` are those of the touch that lie in one allocation.
  HostAccess access_for(const Touch& touch, ByteRange bytes);

  [[nodiscard]] bool is_in_long_loop() const;
  [[nodiscard]] bool has_spent_budget() const;

 private:
  [[nodiscard]] model::Role role_of(const Touch& touch);

  ByteRange last_{};
  bool has_polled_ = false;
  std::optional<model::Role> role_by_code_{};
  std::uint64_t checked_ = 0;
  SiteId site_ = 0;  ///< 0 if it may have another caller by now.
  std::uint64_t calls_of_runtime_ = 0;
};

AccessSite& access_site_of(const Touch& touch);

/// Each site finds its callers anew at its next access.
void forget_callers();

}  // namespace gridlock::sim::cuda
