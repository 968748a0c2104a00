// What each source of a step that starts a copy holds.
#pragma once

#include <cstddef>

namespace gridlock::ptx::copy_source {

/// Source 0 is the step's address: the target, but for a tensor copy the end in shared memory. An asynchronous store
/// has only that, its values, and last its mbarrier.
constexpr std::size_t kOtherEnd = 1;  ///< The generic address of the source, or of the tensor map.
constexpr std::size_t kSize = 2;
constexpr std::size_t kExtra = 3;    ///< The bytes that a `cp.async` reads, or the mask of a multicast.
constexpr std::size_t kBarrier = 4;  ///< A generic address. `kNoReg` if the copy joins a group.
constexpr std::size_t kCorner = 5;   ///< The first of a tensor copy's coordinates.

}  // namespace gridlock::ptx::copy_source
