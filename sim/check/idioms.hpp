// Races that gridlock tolerates, because libraries such as CUB, CUTLASS and Triton rely on them. Strictly by the PTX
// ISA, each is a race, but it is reported only as a warning. All the patterns are recognised in idioms.cpp.
#pragma once

#include <cstdint>

#include "sim/check/shadow.hpp"
#include "sim/engine/events.hpp"
#include "sim/engine/topology.hpp"

namespace gridlock::sim {

struct EarlierAccess;
struct Race;

enum class Idiom : std::uint8_t {
  none,
  same_value,             ///< Two weak writes store one value.
  relaxed_handoff,        ///< A read, a barrier and a relaxed store; then a relaxed load of that, and an overwrite.
  shuffled_acquire,       ///< One lane acquires and shuffles what it read, and another relies on that.
  read_only_cache,        ///< A load through that cache follows a store of its own launch.
  cas_seed,               ///< A plain load is the first guess of a loop of compare-and-swap, and races with an atomic.
  sub_word_atomic,        ///< An atomic on a byte or two is made of accesses to the whole word.
  reserved_memory,        ///< The bytes are the system's scratch.
  unread_stores,          ///< Weak writes to shared memory, which nothing has read since.
  unfenced_cp_async,      ///< wgmma reads what `cp.async` wrote, which was awaited, with no proxy fence.
  narrow_remote_arrival,  ///< Shared data is handed to another block by an arrival, or a wait, of block scope.
  sibling_wgmma,          ///< One warp waited for a wgmma, and released its operands for the whole warpgroup.
  guarded_map_edit,       ///< One lane edits a tensor map with no branch, and its warp copies the map at once.
  former_mbarrier,        ///< A bulk copy overwrites the bytes of an mbarrier that is over, with no proxy fence.
  former_map,             ///< The same for the bytes in which one lane built a tensor map.
  half_awaited_store,     ///< Triton waits only until a bulk store has read its source, and its users cannot do more.
  unclear_volatile,       ///< A volatile load may be a poll, or of data. This one also makes the verdict inconclusive.
  unclear_host_order,     ///< Threads of the host may have synchronized unseen. So does this one.
};

/// For two accesses that only one of a clock's partial orders connects.
Idiom idiom_by_partial_order(const Topology& topology, const EarlierAccess& earlier, const Access& later,
                             const Clock& clock);

/// For two accesses that lack only a proxy fence.
Idiom idiom_without_proxy_fence(const Topology& topology, const EarlierAccess& earlier, const Access& later);

/// For a load through the read-only cache that is ordered after `write`. No store updates that cache.
Idiom idiom_of_ordered_load(const Topology& topology, const Record& write, const Access& load);

/// Two accesses to one word that nothing orders.
struct UnorderedPair {
  const Record& earlier;
  const Record& later;
  const Access& later_access;
  bool are_morally_strong = false;
  bool has_settled_value = false;  ///< One is a read whose value no order can change.
};

Idiom idiom_by_values(const Topology& topology, const UnorderedPair& pair);

/// Idioms that can be recognised only from the code around the two accesses.
struct RaceSources {
  SiteTraits earlier{};
  SiteTraits later{};
  bool is_in_reserved_memory = false;
};

/// The final classification of a race. `race.idiom` is the result of the functions above. A C++ kernel has no
/// `sources`.
Idiom idiom_by_source(const Topology& topology, const Race& race, const std::optional<RaceSources>& sources,
                      const Clock& clock);

}  // namespace gridlock::sim
