#include "sim/engine/engine.hpp"

namespace gridlock::sim {
namespace {

/// Nothing that another thread does can change the outcome of these, so they need no step of their own. A counted
/// barrier does: which warps make up its count depends on the order of arrival.
bool is_immediate(const Request& request) {
  if (request.as<op::Barrier>() != nullptr) return request.operands.extra == 0;
  return request.as<op::Collective>() != nullptr || request.as<op::Exit>() != nullptr ||
         request.as<op::Fail>() != nullptr || request.as<op::ProxyFence>() != nullptr;
}

}  // namespace

void Engine::step(Slot slot) {
  ++state_.steps;
  ++state_.now;
  state_.last_actor = slot;
  state_.last_actor_spins = false;
  state_.runnable.forget_recent();
  if (state_.is_copy(slot)) {
    land_copy(slot);
    return;
  }
  front_end_.prepare(slot);
  const Lane lane = lane_at(slot);
  if (lane.thread.status == Status::parked) set_status(slot, Status::runnable);
  perform_request(lane);
  // What the thread does from here on comes after whatever it has just released.
  ++state_.now;
  if (lane.thread.status == Status::runnable) {
    submit(lane, front_end_.resume(*this, slot, lane.thread.id, lane.thread.result));
  }
  if (lane.warp().patience != 0) settle_active_masks(lane);
  if (lane.block.live_warps == 0) retire_block(lane.thread.place);
}

void Engine::perform_request(const Lane& lane) {
  std::visit([this, &lane](auto instruction) { this->perform(lane, instruction); }, lane.thread.request.instruction);
}

void Engine::submit(const Lane& resumed, const Operation& operation) {
  if (resumed.thread.status == Status::halted) return;
  if (!model::has_lane(operation.lanes, lane_of(resumed.thread.id))) set_status(resumed.slot, Status::held);
  auto operands = operation.operands.begin();
  model::for_each_lane(operation.lanes, [&](unsigned index) {
    const Slot slot = resumed.slot_of_lane(index);
    const Lane lane{.slot = slot, .thread = state_.threads[slot], .block = resumed.block};
    lane.thread.request = {.instruction = operation.instruction, .site = operation.site, .operands = *operands++};
    if (lane.thread.status == Status::held) set_status(slot, Status::runnable);
    if (is_immediate(lane.thread.request)) perform_request(lane);
  });
}

void Engine::set_status(Slot slot, Status status) {
  state_.threads[slot].status = status;
  if (status == Status::runnable) {
    state_.runnable.insert(slot);
  } else {
    state_.runnable.erase(slot);
  }
}

void Engine::report(const Lane& lane, Fault fault) {
  fault.thread = lane.thread.id;
  fault.tick = state_.now;
  if (fault.site == 0) fault.site = lane.thread.request.site;
  observer_.on_fault(fault);
}

// The others go on, as if this thread were only slow: a fault often turns out to be one side of a race.
void Engine::halt(const Lane& lane, const Fault& fault) {
  report(lane, fault);
  set_status(lane.slot, Status::halted);
}

void Engine::log(const Lane& lane, Event event) {
  event.thread = lane.thread.id;
  event.tick = state_.now;
  event.request = lane.thread.request;
  event.parked = lane.thread.status == Status::parked;
  observer_.on_event(event);
}

void Engine::retire_block(unsigned place) {
  observer_.on_block_exit(place);
  state_.place_of_block.erase(state_.blocks[place].index);
  state_.blocks[place] = {};
  if (state_.blocks_started < state_.machine.topology.blocks()) state_.start_block(place);
}

void Engine::perform(const Lane& lane, op::Start /*instruction*/) {
  if (logs_) log(lane, {});
}

void Engine::perform(const Lane& lane, op::Fail instruction) {
  halt(lane, {.violation = instruction.violation, .value = lane.operands().value, .text = instruction.text});
}

void Engine::perform(const Lane& lane, op::Exit /*instruction*/) {
  Warp& warp = lane.warp();
  const model::LaneMask others = warp.live & ~model::lane_bit(lane_of(lane.thread.id));
  const model::WarpMask other_warps = lane.block.live_warps & ~(model::WarpMask{1} << warp_of(lane.thread.id));
  if (others == 0 && other_warps == 0 && !lane.block.copies.empty()) {
    const Access& write = state_.copy_at(lane.block.copies.front()).write;
    observer_.on_fault({.violation = model::Violation::copy_outlives_block,
                        .thread = write.thread,
                        .tick = state_.now,
                        .site = write.site,
                        .address = write.address,
                        .value = write.size});
    set_status(lane.slot, Status::halted);
    return;
  }
  if (logs_) log(lane, {});
  set_status(lane.slot, Status::exited);
  lane.thread.knowledge = {};
  lane.thread.spin.reset();
  warp.live = others;
  for (std::size_t meeting = warp.meetings.size(); meeting-- > 0;) {
    finish_meeting_if_complete(lane, meeting);
  }
  if (others != 0) return;
  lane.block.live_warps = other_warps;
  for (BarrierState& barrier : lane.block.barriers) {
    complete_barrier_if_due(lane, barrier);
  }
}

}  // namespace gridlock::sim
