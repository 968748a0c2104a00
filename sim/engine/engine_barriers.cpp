// Block and named barriers.
#include <bit>

#include "sim/engine/engine.hpp"

namespace gridlock::sim {

using model::LaneMask;

void Engine::perform(const Lane& lane, op::Barrier instruction) {
  const Request& request = lane.thread.request;
  if (const auto violation =
          model::barrier_operand_violation(instruction.op, request.operands.value, request.operands.extra)) {
    const bool bad_id = *violation == model::Violation::barrier_id_out_of_range;
    halt(lane, {.violation = *violation, .value = bad_id ? request.operands.value : request.operands.extra});
    return;
  }
  if (require_alignment(lane)) finish_meeting_if_complete(lane, join_meeting(lane));
}

void Engine::warp_arrives(const Lane& member, LaneMask lanes) {
  const Lane leader = lane_at(member.slot_of_lane(std::countr_zero(lanes)));
  const Request& request = leader.thread.request;
  model::WarpArrival arrival{.warp = warp_of(leader.thread.id),
                             .op = request.as<op::Barrier>()->op,
                             .expected_threads = static_cast<unsigned>(request.operands.extra)};
  arrival.voters = std::popcount(lanes);
  model::for_each_lane(arrival.op >= model::BarrierOp::count ? lanes : 0, [&](unsigned lane) {
    arrival.true_votes += state_.threads[member.slot_of_lane(lane)].request.as<op::Barrier>()->vote ? 1 : 0;
  });
  BarrierState& barrier = member.block.barriers[request.operands.value];
  const model::Result<model::Barrier> counts = model::arrive(barrier.counts, arrival);
  if (!counts.ok()) {
    report(leader, {.violation = counts.violation(), .value = request.operands.value, .other = barrier.first_arrival});
    set_status(member.slot_of_lane(0), lanes, Status::halted);
    return;
  }
  if (barrier.counts.arrived == 0) barrier.first_arrival = {leader.thread.id, request.site};
  barrier.counts = counts.value();
  barrier.clock.join(joint_clock(member, lanes));
  // An exit publishes nothing, so an exited lane must stay out of the block's floor.
  if (lanes != member.warp().present) barrier.publishes_whole_block = false;
  if (arrival.op == model::BarrierOp::arrive) {
    barrier.clock.seen.raise_lanes(member.thread.id, lanes, state_.now, {});
    release(member.warp(), member.slot_of_lane(0), lanes, 0);
  } else {
    barrier.waiting |= model::WarpMask{1} << arrival.warp;
    set_status(member.slot_of_lane(0), lanes, Status::at_barrier);
  }
  complete_barrier_if_due(member, barrier);
}

void Engine::complete_barrier_if_due(const Lane& member, BarrierState& barrier) {
  if (!model::is_complete(barrier.counts, member.block.live_warps)) return;
  std::vector<Warp>& warps = member.block.warps;
  const ActorId first_thread = actor_of({.block = member.block.index});
  if (barrier.publishes_whole_block && std::popcount(barrier.waiting) == std::ssize(warps)) {
    barrier.clock.seen.raise_block(first_thread, state_.now, {});
  } else {
    model::for_each_lane(barrier.waiting, [&](unsigned warp) {
      barrier.clock.seen.raise_lanes(first_thread + (warp * model::kWarpSize), warps[warp].live, state_.now, {});
    });
  }
  model::for_each_lane(barrier.waiting, [&](unsigned index) {
    Warp& warp = warps[index];
    const Slot first_lane = member.block.first_slot + (index * model::kWarpSize);
    const Request& request = state_.threads[first_lane + std::countr_zero(warp.live)].request;
    const std::uint32_t result = model::barrier_result(barrier.counts, request.as<op::Barrier>()->op);
    Thread* const threads = &state_.threads[first_lane];
    model::for_most_lanes(warp.live, [&](unsigned lane) { threads[lane].knowledge.clock = barrier.clock; });
    warp.shares_clock = true;
    release(warp, first_lane, warp.live, result);
    if (!state_.machine.runs_warps) return;
    warp.common = barrier.clock.seen;
    wake_if_idle(first_lane, warp);
  });
  barrier = {};
}

}  // namespace gridlock::sim
