// How the engine names actors, moments, source lines and memory.
#pragma once

#include <cstdint>

#include "gridlock/vocabulary.hpp"
#include "model/geometry.hpp"
#include "model/ordering.hpp"

namespace gridlock::sim {

/// One global counter orders everything that happens in a run.
using Tick = std::uint32_t;

/// An access by a copy in flight carries this tick plus the copy's number, so no clock knows it yet.
constexpr Tick kInFlight = Tick{1} << 31;

/// A step takes two ticks.
constexpr std::uint64_t kMaxSteps = 1'000'000'000;

/// A source position. The front end hands these out; only equality means anything.
using SiteId = std::uint32_t;

/// What the code round an access shows. Some idioms are known by it.
struct SiteTraits {
  bool is_used_before_barrier = false;  ///< A load, and the barrier is the one before the next strong store.
  bool seeds_compare_and_swap = false;  ///< A load whose value a compare-and-swap of the same address expects.
  bool is_widened = false;              ///< A strong access to the word that holds a narrower variable.

  auto operator<=>(const SiteTraits&) const = default;
};

/// Block, warp and lane in one word. The copies of each mbarrier are an actor too, numbered after the last block.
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

struct Topology {
  unsigned blocks_per_device = 1;
  unsigned devices = 1;

  [[nodiscard]] constexpr unsigned blocks() const { return blocks_per_device * devices; }

  [[nodiscard]] constexpr model::Place place_of(ActorId thread) const {
    return {.device = devices == 1 ? 0 : block_of(thread) / blocks_per_device, .block = block_of(thread)};
  }

  [[nodiscard]] constexpr model::Scope common_scope(ActorId first, ActorId second) const {
    return model::common_scope(place_of(first), place_of(second));
  }

  /// Wider scopes than this hold the same threads.
  [[nodiscard]] constexpr model::Scope widest_scope() const { return common_scope(0, (blocks() - 1) << kThreadBits); }
};

/// A buffer or a shared variable. A shared one means the accessing thread's own block's.
using RegionId = std::uint32_t;
constexpr RegionId kNullRegion = 0;
constexpr RegionId kGridCounters = 1;
constexpr RegionId kFirstBuffer = 2;
constexpr RegionId kDynamicShared = RegionId{1} << 31;
constexpr RegionId kFirstSharedVariable = kDynamicShared + 1;

/// Only in reports: a thread's own stack, which the engine never sees.
constexpr RegionId kLocalMemory = ~RegionId{0};

constexpr std::uint64_t kMaxRegionBytes = std::uint64_t{1} << 32;

struct Address {
  RegionId region = kNullRegion;
  std::int64_t offset = 0;

  [[nodiscard]] constexpr bool is_shared() const { return region >= kDynamicShared; }
  [[nodiscard]] constexpr Address at(std::int64_t other_offset) const { return {region, other_offset}; }

  /// Only for an address that is in bounds.
  [[nodiscard]] constexpr std::uint64_t key() const {
    return std::uint64_t{region} << 32 | static_cast<std::uint64_t>(offset);
  }

  static constexpr Address of_key(std::uint64_t key) {
    return {.region = static_cast<RegionId>(key >> 32), .offset = static_cast<std::uint32_t>(key)};
  }

  auto operator<=>(const Address&) const = default;
};

}  // namespace gridlock::sim
