// How the engine names actors, moments, source lines and memory.
#pragma once

#include <algorithm>
#include <cstdint>

#include "gridlock/vocabulary.hpp"
#include "model/geometry.hpp"
#include "model/ordering.hpp"

namespace gridlock::sim {

/// One global counter orders everything that happens in a run.
using Tick = std::uint32_t;

/// A step takes two ticks.
constexpr std::uint64_t kMaxSteps = 1'000'000'000;

/// A source position. The front end hands these out; only equality means anything.
using SiteId = std::uint32_t;

/// What a kernel's line is written in. Bare PTX counts as CUDA.
enum class Language : std::uint8_t { cuda, triton, numba };

/// Facts about the code around an access, by which some idioms are recognised.
struct SiteTraits {
  bool is_used_before_barrier = false;   ///< A load, and the barrier is the one before the next strong store.
  bool seeds_compare_and_swap = false;   ///< A load whose value a compare-and-swap of the same address expects.
  bool is_widened = false;               ///< A strong access to the word that holds a narrower variable.
  bool is_guarded_map_edit = false;      ///< A store to a tensor map under a predicate, which needs no branch.
  bool can_move_to_start = false;        ///< A read-only load whose address needs no ordinary load.
  bool copies_map = false;               ///< The load of a `tensormap.cp_fenceproxy`.
  bool starts_or_ends_mbarrier = false;  ///< `mbarrier.init` or `mbarrier.inval`.
  Language language = Language::cuda;

  auto operator<=>(const SiteTraits&) const = default;
};

/// Block, warp and lane in one word. Asynchronous work has actors too: see Agent.
using ActorId = std::uint32_t;
constexpr unsigned kThreadBits = 10;
constexpr ActorId kNoActor = ~ActorId{0};
constexpr std::uint64_t kMaxBlocks = std::uint64_t{1} << 21;

constexpr ActorId actor_of(ThreadId id) {
  return id.block << kThreadBits | id.thread;
}

constexpr unsigned block_of(ActorId actor) {
  return actor >> kThreadBits;
}

constexpr unsigned rank_of(ActorId actor) {
  return actor & ((1U << kThreadBits) - 1);
}

constexpr unsigned warp_of(ActorId actor) {
  return rank_of(actor) / model::kWarpSize;
}

constexpr unsigned lane_of(ActorId actor) {
  return actor % model::kWarpSize;
}

constexpr ThreadId thread_of(ActorId actor) {
  return {.block = block_of(actor), .thread = rank_of(actor)};
}

/// Where a resident thread, or a copy in flight, sits in the state. Slots are dense, and reused as blocks leave.
using Slot = std::uint32_t;

/// A buffer or a shared variable. A shared one means the accessing thread's own block's, unless it names a peer.
using RegionId = std::uint32_t;
constexpr RegionId kNullRegion = 0;
constexpr RegionId kGridCounters = 1;
constexpr RegionId kFirstBuffer = 2;
constexpr RegionId kDynamicShared = RegionId{1} << 31;
constexpr RegionId kFirstSharedVariable = kDynamicShared + 1;

constexpr unsigned kPeerShift = 26;
constexpr RegionId kPeerBits = RegionId{31} << kPeerShift;

/// Only in reports: a thread's own stack, which the engine never sees.
constexpr RegionId kLocalMemory = ~RegionId{0};

constexpr std::uint64_t kMaxRegionBytes = std::uint64_t{1} << 32;

struct Address {
  RegionId region = kNullRegion;
  std::int64_t offset = 0;

  [[nodiscard]] constexpr bool is_shared() const { return region >= kDynamicShared; }
  [[nodiscard]] constexpr Address at(std::int64_t other_offset) const { return {region, other_offset}; }

  /// The same place in the block of this rank in the cluster, which may be the thread's own. Only for a shared address.
  /// Every rank that no cluster has becomes one and the same.
  [[nodiscard]] constexpr Address in_peer(std::uint64_t rank) const {
    constexpr std::uint64_t kNoSuchRank = 29;
    return {(region & ~kPeerBits) | static_cast<RegionId>(std::min(rank, kNoSuchRank) + 1) << kPeerShift, offset};
  }

  [[nodiscard]] constexpr bool names_peer() const { return is_shared() && (region & kPeerBits) != 0; }
  [[nodiscard]] constexpr unsigned peer_rank() const { return ((region & kPeerBits) >> kPeerShift) - 1; }

  /// Without its peer.
  [[nodiscard]] constexpr Address local() const {
    return {names_peer() && region != kLocalMemory ? region & ~kPeerBits : region, offset};
  }

  /// Only for an address that is in bounds.
  [[nodiscard]] constexpr std::uint64_t key() const {
    return std::uint64_t{region} << 32 | static_cast<std::uint64_t>(offset);
  }

  static constexpr Address of_key(std::uint64_t key) {
    return {.region = static_cast<RegionId>(key >> 32), .offset = static_cast<std::uint32_t>(key)};
  }

  auto operator<=>(const Address&) const = default;
};

struct Range {
  Address start{};
  std::uint32_t bytes = 0;

  auto operator<=>(const Range&) const = default;
};

}  // namespace gridlock::sim
