// When queued work and its blocks start.
//
// An eager schedule starts all the work that is ready, and every block that fits, so that anything can interleave. A
// lazy one starts a block only when those before it are done or are getting nowhere, which keeps a large launch in the
// processor's caches. It also runs one kernel at a time, since CUDA does not promise that streams overlap. Races are
// judged by happens-before, so they show under both.
#pragma once

#include <array>
#include <cstdint>

namespace gridlock::sim {

struct WorkPolicy {
  bool is_eager = false;
  bool starts_newest_first = false;
  bool is_literal = false;  ///< As in Schedule. Kernels that synchronize are then the supervisor's to run.

  static constexpr std::uint64_t kSchedulesForEachLazyOne = 7;
  static constexpr std::array<std::uint64_t, 4> kOneScheduleOfEach{1, 0, kSchedulesForEachLazyOne + 1,
                                                                   kSchedulesForEachLazyOne};

  static constexpr WorkPolicy of_schedule(std::uint64_t index, bool literal) {
    if (literal) return {.is_literal = true};
    return {.is_eager = index % kSchedulesForEachLazyOne != 0,
            .starts_newest_first = index / kSchedulesForEachLazyOne % 2 == 1};
  }
};

}  // namespace gridlock::sim
