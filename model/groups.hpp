// One thread's queue of asynchronous groups. PTX ISA, "cp.async.wait_group", "cp.async.bulk.wait_group" and
// "wgmma.wait_group". Operations are named by rising numbers, from 1.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gridlock::model {

struct Groups {
  std::uint32_t issued = 0;           ///< The last operation.
  std::uint32_t awaited = 0;          ///< The last that a wait has covered.
  std::vector<std::uint32_t> ends{};  ///< The last operation up to each pending group, oldest first.

  /// An empty group counts, but only while an older one is pending can that make a difference.
  void commit() {
    if (issued != awaited) ends.push_back(issued);
  }

  /// The last operation that a wait for all but the newest `pending` groups covers. What is uncommitted is in none.
  [[nodiscard]] std::uint32_t covered_by_wait(std::uint64_t pending) const {
    return pending < ends.size() ? ends[ends.size() - 1 - pending] : awaited;
  }

  void wait(std::uint64_t pending) {
    awaited = covered_by_wait(pending);
    ends.erase(ends.begin(), std::ranges::upper_bound(ends, awaited));
  }
};

}  // namespace gridlock::model
