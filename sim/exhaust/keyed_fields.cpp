// How each field of a search's state gets into its key, or why it need not. Two states with one key are taken to have
// the same future, so a field that is forgotten gives a wrong "proved".
//
// Nothing calls these functions, and listing a field here hashes nothing. Each function binds every field of one
// struct, so it stops compiling when the struct gains one ("only N names provided for structured binding"). Then hash
// the new field in state_keys.cpp, unless one of the reasons below holds for it, and list it here.
#include "sim/exhaust/world.hpp"

namespace gridlock::sim {

struct KeyedFields {
  /// StateKeys hashes it, or its own fields are listed here.
  static void hashed(const auto&... /*fields*/) {}

  /// ClockAbstraction reduces it to which clock knows which fact, and hashes that.
  static void in_clock_facts(const auto&... /*fields*/) {}

  /// It is the same in every state of one search.
  static void fixed(const auto&... /*fields*/) {}

  /// It follows from fields that are in the key.
  static void derived(const auto&... /*fields*/) {}

  /// It only numbers or places things, and states that differ in that alone are meant to be one.
  static void only_names(const auto&... /*fields*/) {}

  /// A count of steps or of work, which decides nothing.
  static void only_counts(const auto&... /*fields*/) {}

  /// The search takes note of it after every move, so it need not tell states apart.
  static void collected(const auto&... /*fields*/) {}

  /// It only lets the engine skip work, with the same result.
  static void shortcut(const auto&... /*fields*/) {}

  /// For sampling, for lanes that run together, or for wgmma, none of which a search has.
  static void unused_in_proofs(const auto&... /*fields*/) {}

  /// It only tells a tolerated race from another, and either rules out a proof.
  static void tells_idioms(const auto&... /*fields*/) {}

  /// It only says where something happened.
  static void for_reports(const auto&... /*fields*/) {}

  /// The front end takes it in the step that sets it.
  static void taken_at_once(const auto&... /*fields*/) {}

  /// Whatever it brings about, the search also tries as a choice.
  static void offered_as_choice(const auto&... /*fields*/) {}

  static void account_for(const State& whole) {
    const auto& [machine, now, steps, last_progress, plain_accesses, updates, warp_accesses, cover, forgot_stores,
                 orders_without_sc_fences, has_slipped_release, global, happens_before, has_async_work,
                 cluster_barriers, relaxed_stores, grids, blocks, threads, copies, free_copy_slots, late_accesses,
                 late_results, free_places, free_thread_slots, place_of_block, blocks_started, copies_issued, runnable,
                 last_actor, last_actor_spins, may_update_only_lane0] = whole;
    hashed(orders_without_sc_fences, has_slipped_release, global, grids, blocks, threads, copies, late_accesses,
           late_results);
    in_clock_facts(happens_before, cluster_barriers);
    fixed(machine);
    derived(place_of_block, blocks_started, runnable);
    only_names(free_copy_slots, free_places, free_thread_slots, copies_issued);
    only_counts(now, steps, last_progress, plain_accesses, updates, warp_accesses);
    collected(cover, forgot_stores);
    shortcut(has_async_work);
    unused_in_proofs(last_actor, last_actor_spins, may_update_only_lane0);
    tells_idioms(relaxed_stores);
  }

  static void account_for(const Grid& whole) {
    const auto& [launch, capacity, clock, awaited, learned, stays_converged, sync_domain, device, predecessor,
                 is_held_back, is_over, signalled, signals_after_wait, most_static_shared_bytes, first_block, started,
                 resident, first_unstarted, started_early, units_begun] = whole;
    hashed(signals_after_wait, started, first_unstarted, started_early, units_begun);
    in_clock_facts(clock, awaited, learned);
    fixed(launch, capacity, stays_converged, sync_domain, device, predecessor, first_block);
    derived(is_held_back, is_over, signalled, resident);
    collected(most_static_shared_bytes);
  }

  static void account_for(const Block& whole) {
    const auto& [index, grid, place, cluster_rank, first_slot, live_warps, warps, barriers, shared, mbarriers,
                 static_shared_bytes, copies, synchronizes, has_begun, heard, has_signalled, has_waited, async] = whole;
    hashed(index, grid, warps, barriers, shared, mbarriers, copies, has_begun, has_signalled, has_waited, async);
    derived(cluster_rank, live_warps, static_shared_bytes);
    only_names(place, first_slot);
    shortcut(synchronizes);
    tells_idioms(heard);
  }

  static void account_for(const BlockAsync& whole) {
    const auto& [groups, warpgroups, spare_registers, pending_uses, copy_actors, copy_actors_made, tensor_maps] = whole;
    hashed(spare_registers);
    in_clock_facts(groups, pending_uses, copy_actors, tensor_maps);
    only_names(copy_actors_made);
    unused_in_proofs(warpgroups);
  }

  static void account_for(const Warp& whole) {
    const auto& [present, live, meetings, active_mask_steps_left, shares_clock, watching, waiting, cluster_stage,
                 registers, ready, left_behind, stopped_waiting, tainted, unmet, waited, common, block_known_up_to,
                 shuffled, only_lane0_is_current] = whole;
    hashed(cluster_stage, registers, tainted);
    in_clock_facts(unmet, shuffled);
    fixed(present);
    derived(live, meetings, waiting, ready);
    shortcut(shares_clock, common, block_known_up_to);
    unused_in_proofs(watching, left_behind, stopped_waiting, waited, only_lane0_is_current);
    offered_as_choice(active_mask_steps_left);
  }

  static void account_for(const Thread& whole) {
    const auto& [id, place, status, met_lanes, met_at, request, result, spin, knowledge, high_result, taints] = whole;
    hashed(status, request, result, taints);
    in_clock_facts(met_lanes, met_at, knowledge);
    only_names(id, place);
    unused_in_proofs(spin);
    taken_at_once(high_result);
  }

  static void account_for(const Knowledge& whole) {
    const auto& [clock, last_release_fence, last_release_on, unacquired] = whole;
    in_clock_facts(clock, last_release_fence, last_release_on, unacquired);
  }

  static void account_for(const BarrierState& whole) {
    const auto& [counts, waiting, clock, publishes_whole_block, first_arrival] = whole;
    hashed(counts, waiting);
    in_clock_facts(clock);
    shortcut(publishes_whole_block);
    for_reports(first_arrival);
  }

  static void account_for(const MbarrierState& whole) {
    const auto& [counts, open, completed, last_phase_tested, is_spare, overwriter] = whole;
    hashed(counts, last_phase_tested, is_spare, overwriter);
    in_clock_facts(open, completed);
  }

  static void account_for(const Copy& whole) {
    const auto& [number, request, issuer, lanes, tick, agent, actor, place, source_place, pieces, fill, convert,
                 has_read, data, undefined, barrier, bytes_to_complete, completion, fence_passed] = whole;
    hashed(request, issuer, place, pieces, fill, convert, has_read, data, undefined, fence_passed);
    in_clock_facts(tick, completion);
    derived(lanes, agent, source_place, barrier, bytes_to_complete);
    only_names(number, actor);
  }

  static void account_for(const LateResult& whole) {
    const auto& [thread, receipt, low, high, taints] = whole;
    hashed(thread, receipt, low, high, taints);
  }

  static void account_for(const Region& whole) {
    const auto& [id, bytes, flags, host_bytes, is_freed, skew, padding, place, barred_devices, was_left_unwritten] =
        whole;
    hashed(id, bytes, flags, host_bytes);
    fixed(skew, padding, barred_devices, was_left_unwritten);
    derived(is_freed);
    only_names(place);
  }

  static void account_for(const StoreHistory& whole) {
    const auto& [size, element_size, forgotten, stores] = whole;
    in_clock_facts(size, element_size, forgotten, stores);
  }

  static void account_for(const Store& whole) {
    const auto& [written, site, scope, is_update, chain, readers, value] = whole;
    in_clock_facts(written, scope, is_update, chain, readers, value);
    for_reports(site);
  }

  static void account_for(const World& whole) {
    const auto& [state, checker, locals, order, untold] = whole;
    hashed(state, locals);
    in_clock_facts(checker, untold);
    only_names(order);
  }

  static void account_for(const AddressSpace& whole) {
    const auto& [undefined, regions, publications, histories, watchers] = whole;
    hashed(undefined, regions);
    in_clock_facts(publications, histories);
    unused_in_proofs(watchers);
  }

  static void account_for(const UndefinedBytes& whole) {
    const auto& [details] = whole;
    hashed(details);
  }

  static void account_for(const Taint& whole) {
    const auto& [bits, site, region, offset, computed] = whole;
    hashed(bits, region, computed);
    for_reports(site, offset);
  }

  static void account_for(const StoredValue& whole) {
    const auto& [bytes, undefined, publications] = whole;
    in_clock_facts(bytes, undefined, publications);
  }

  static void account_for(const HappensBefore& whole) {
    const auto& [topology, widest, sc_fences, channels_made] = whole;
    in_clock_facts(sc_fences);
    fixed(topology, widest);
    only_names(channels_made);
  }

  static void account_for(const Publications& whole) {
    const auto& [writer, scope, size, channels] = whole;
    in_clock_facts(writer, scope, channels);
    derived(size);
  }

  static void account_for(const Clock& whole) {
    const auto& [seen, partial] = whole;
    in_clock_facts(seen, partial);
  }

  static void account_for(const Snapshot& whole) {
    const auto& [clock, tick] = whole;
    in_clock_facts(clock, tick);
  }

  static void account_for(const Request& whole) {
    const auto& [instruction, site, operands] = whole;
    hashed(instruction, site, operands);
  }

  static void account_for(const Operands& whole) {
    const auto& [address, value, extra, source, barrier] = whole;
    hashed(address, value, extra, source, barrier);
  }

  static void account_for(const Copy::Piece& whole) {
    const auto& [source, target, bytes] = whole;
    hashed(source, target, bytes);
  }

  static void account_for(const PendingSharedUse& whole) {
    const auto& [thread, tick, site, address, size, is_signal] = whole;
    in_clock_facts(tick, site, address, is_signal);
    for_reports(thread, size);
  }

  static void account_for(const AcquiredMap& whole) {
    const auto& [tick, fenced] = whole;
    in_clock_facts(tick, fenced);
  }

  static void account_for(const ClusterBarrierState& whole) {
    const auto& [open, completed, next] = whole;
    in_clock_facts(open, completed, next);
  }

  static void account_for(const model::Barrier& whole) {
    const auto& [arrived, expected_threads, reduces, voters, true_votes] = whole;
    hashed(arrived, expected_threads, reduces, voters, true_votes);
  }

  static void account_for(const model::Mbarrier& whole) {
    const auto& [expected, pending, tx, phase] = whole;
    hashed(expected, pending, tx, phase);
  }

  static void account_for(const model::Groups& whole) {
    const auto& [issued, awaited, ends] = whole;
    in_clock_facts(issued, ends);
    derived(awaited);
  }

  static void account_for(const Record& whole) {
    const auto& [actor, tick, site, bytes, strong_bits, scope, kind, usage, chain] = whole;
    in_clock_facts(actor, tick, site, bytes, strong_bits, scope, kind, usage, chain);
  }
};

}  // namespace gridlock::sim
