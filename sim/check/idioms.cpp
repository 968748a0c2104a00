#include "sim/check/idioms.hpp"

#include <bit>

#include "model/warpgroup.hpp"
#include "sim/check/race.hpp"

namespace gridlock::sim {
namespace {

/// A warpgroup that overwrites its own operands, other than by a bulk copy, has not released a pipeline stage.
bool may_take_stage_back(const Topology& topology, ActorId wgmma, const Access& later) {
  return later.fenced != nullptr ||
         topology.owner_of(wgmma) / model::kWarpgroupSize != later.thread / model::kWarpgroupSize;
}

/// Whether this is the write of a bulk store, and `clock` follows a `wait_group.read` for that store.
bool is_awaited_as_read(const Topology& topology, const Record& write, const Clock& clock) {
  return topology.agent_of(write.actor) == Agent::bulk_store_write &&
         clock.seen.knows(topology.actor_for(Agent::bulk_store_read, topology.owner_of(write.actor)), write.tick);
}

/// A copy overwrites what served the copies before it.
Idiom idiom_of_reused_bytes(const Race& race, const SiteTraits& earlier) {
  if (!race.lacks_only_proxy_fence || race.later.kind != AccessKind::write || !race.address.is_shared())
    return Idiom::none;
  if (earlier.starts_or_ends_mbarrier) return Idiom::former_mbarrier;
  return earlier.is_guarded_map_edit && race.earlier.is_write() ? Idiom::former_map : Idiom::none;
}

bool are_weak_shared_stores(const Topology& topology, const Race& race) {
  const bool is_of_threads = !race.later.copy && topology.is_thread(race.earlier.actor);
  const bool are_weak_stores = race.earlier.kind == AccessKind::write && !race.earlier.is_strong() &&
                               race.later.kind == AccessKind::write && !race.later.scope;
  return race.address.is_shared() && is_of_threads && are_weak_stores;
}

}  // namespace

Idiom idiom_by_partial_order(const Topology& topology, const EarlierAccess& earlier, const Access& later,
                             const Clock& clock) {
  const auto is_in = [&](OrderedVia via) {
    return clock.partial[via].knows_lanes(earlier.member, earlier.lanes, earlier.tick);
  };
  if (later.address.is_shared() && is_in(OrderedVia::remote)) return Idiom::narrow_remote_arrival;
  const bool is_of_sibling = topology.agent_of(earlier.member) == Agent::wgmma && is_in(OrderedVia::warpgroup);
  return is_of_sibling && may_take_stage_back(topology, earlier.member, later) ? Idiom::sibling_wgmma : Idiom::none;
}

Idiom idiom_without_proxy_fence(const Topology& topology, const EarlierAccess& earlier, const Access& later) {
  const bool is_of_wgmma = later.copy && topology.agent_of(*later.copy) == Agent::wgmma;
  return is_of_wgmma && topology.agent_of(earlier.member) == Agent::cp_async ? Idiom::unfenced_cp_async : Idiom::none;
}

Idiom idiom_of_ordered_load(const Topology& topology, const Record& write, const Access& load) {
  const bool is_of_own_launch = load.stale_from != kNoActor && topology.owner_of(write.actor) >= load.stale_from;
  return is_of_own_launch ? Idiom::read_only_cache : Idiom::none;
}

Idiom idiom_by_values(const Topology& topology, const UnorderedPair& pair) {
  const Record& earlier = pair.earlier;
  const Record& later = pair.later;
  const Access& access = pair.later_access;
  const auto is_in = [&](const ClockTree* tree) { return tree != nullptr && tree->knows(earlier.actor, earlier.tick); };
  if (is_in(access.shuffled)) return Idiom::shuffled_acquire;
  if (model::is_unclear(earlier.usage.role(), later.usage.role()) && pair.are_morally_strong) {
    return Idiom::unclear_volatile;
  }
  if (earlier.is_strong()) return Idiom::none;
  if (pair.has_settled_value && !later.is_strong()) return Idiom::same_value;
  if (!topology.is_thread(earlier.actor)) {
    const bool is_repeated = earlier.is_write() && earlier.actor != later.actor &&
                             topology.agent_of(earlier.actor) == topology.agent_of(later.actor) &&
                             block_of(topology.owner_of(earlier.actor)) == block_of(access.thread);
    return is_repeated && access.keeps_value ? Idiom::same_value : Idiom::none;
  }
  const bool repeats_store = access.keeps_value && !access.copy && !later.is_strong();
  if (earlier.is_write()) return repeats_store ? Idiom::same_value : Idiom::none;
  const bool crosses_blocks = block_of(earlier.actor) != block_of(access.thread);
  return crosses_blocks && is_in(access.heard) ? Idiom::relaxed_handoff : Idiom::none;
}

Idiom idiom_by_source(const Topology& topology, const Race& race, const std::optional<RaceSources>& sources,
                      const Clock& clock) {
  if (!sources) return race.idiom == Idiom::relaxed_handoff ? Idiom::none : race.idiom;
  const SiteTraits& earlier = sources->earlier;
  const SiteTraits& later = sources->later;
  if (race.precedes_wait) return later.can_move_to_start ? Idiom::none : Idiom::read_only_cache;
  // A load whose value is not used yet may still be under way, so the barrier would not hold it back.
  if (race.idiom != Idiom::none && (race.idiom != Idiom::relaxed_handoff || earlier.is_used_before_barrier)) {
    return race.idiom;
  }
  if (const Idiom reuse = idiom_of_reused_bytes(race, earlier); reuse != Idiom::none) return reuse;
  if (earlier.language == Language::triton && is_awaited_as_read(topology, race.earlier, clock)) {
    return Idiom::half_awaited_store;
  }
  if ((earlier.seeds_compare_and_swap && race.later.scope) ||
      (later.seeds_compare_and_swap && race.earlier.is_strong())) {
    return Idiom::cas_seed;
  }
  const bool earlier_is_narrow = std::popcount(race.earlier.bytes) < kWordBytes;
  if ((earlier.is_widened && race.later.size < kWordBytes) || (later.is_widened && earlier_is_narrow)) {
    return Idiom::sub_word_atomic;
  }
  const bool is_one_warp = race.earlier.actor / model::kWarpSize == race.later.thread / model::kWarpSize;
  if (earlier.is_guarded_map_edit && later.copies_map && is_one_warp) return Idiom::guarded_map_edit;
  if (sources->is_in_reserved_memory) return Idiom::reserved_memory;
  return are_weak_shared_stores(topology, race) ? Idiom::unread_stores : Idiom::none;
}

}  // namespace gridlock::sim
