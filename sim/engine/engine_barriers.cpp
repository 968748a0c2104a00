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
  // `.aligned` asks one instruction of the whole block, yet the manual's own producer and consumer break that. So it
  // is enforced for each warp.
  for (const LaneMask meeting : lane.warp().meetings) {
    const Thread& waiter = state_.threads[lane.slot_of_lane(std::countr_zero(meeting))];
    const auto* other = waiter.request.as<op::Barrier>();
    if (other != nullptr && (other->aligned || instruction.aligned) && waiter.request.site != request.site) {
      halt(lane, {.violation = model::Violation::barrier_divergent, .other = {{waiter.id, waiter.request.site}}});
      return;
    }
  }
  finish_meeting_if_complete(lane, join_meeting(lane));
}

void Engine::warp_arrives(const Lane& member, LaneMask lanes) {
  const Lane leader = lane_at(member.slot_of_lane(std::countr_zero(lanes)));
  const Request& request = leader.thread.request;
  model::WarpArrival arrival{.warp = warp_of(leader.thread.id),
                             .op = request.as<op::Barrier>()->op,
                             .expected_threads = static_cast<unsigned>(request.operands.extra)};
  model::for_each_lane(lanes, [&](unsigned lane) {
    ++arrival.voters;
    arrival.true_votes += state_.threads[member.slot_of_lane(lane)].request.as<op::Barrier>()->vote ? 1 : 0;
  });
  BarrierState& barrier = member.block.barriers[request.operands.value];
  const model::Result<model::Barrier> counts = model::arrive(barrier.counts, arrival);
  if (!counts.ok()) {
    report(leader, {.violation = counts.violation(), .value = request.operands.value, .other = barrier.first_arrival});
    model::for_each_lane(lanes, [&](unsigned lane) { set_status(member.slot_of_lane(lane), Status::halted); });
    return;
  }
  if (barrier.counts.arrived == 0) barrier.first_arrival = {leader.thread.id, request.site};
  barrier.counts = counts.value();
  barrier.clock.join(joint_clock(member, lanes));
  // An exit publishes nothing, so an exited lane must stay out of the block's floor.
  if (lanes != member.warp().present) barrier.publishes_whole_block = false;
  if (arrival.op == model::BarrierOp::arrive) {
    model::for_each_lane(lanes, [&](unsigned lane) { release(member.slot_of_lane(lane), 0); });
  } else {
    barrier.waiting |= model::WarpMask{1} << arrival.warp;
    model::for_each_lane(lanes, [&](unsigned lane) { set_status(member.slot_of_lane(lane), Status::at_barrier); });
  }
  complete_barrier_if_due(member, barrier);
}

void Engine::complete_barrier_if_due(const Lane& member, BarrierState& barrier) {
  if (!model::is_complete(barrier.counts, member.block.live_warps)) return;
  const std::vector<Warp>& warps = member.block.warps;
  if (barrier.publishes_whole_block && std::popcount(barrier.waiting) == std::ssize(warps)) {
    barrier.clock.seen.raise_block(member.thread.id, state_.now, {});
  }
  const Slot first_of_block = member.slot - rank_of(member.thread.id);
  model::for_each_lane(barrier.waiting, [&](unsigned warp) {
    model::for_each_lane(warps[warp].live, [&](unsigned lane) {
      const Slot slot = first_of_block + (warp * model::kWarpSize) + lane;
      Thread& waiter = state_.threads[slot];
      waiter.knowledge.clock = barrier.clock;
      release(slot, model::barrier_result(barrier.counts, waiter.request.as<op::Barrier>()->op));
    });
  });
  barrier = {};
}

}  // namespace gridlock::sim
