#include "sim/exhaust/deferred_fences.hpp"

namespace gridlock::sim {

void DeferredFences::pass(State& state, Slot slot) {
  Thread& thread = state.threads[slot];
  auto& fence = std::get<op::Fence>(thread.request.instruction);
  state.happens_before.follow_sc_fences(thread.knowledge, thread.id, fence.scope);
  state.happens_before.fence(thread.knowledge, thread.id, state.now + 1, model::Order::acq_rel, fence.scope);
  fence.order = model::Order::relaxed;
  passed_.push_back({.fence = {thread.id, state.now + 1},
                     .known = with_own_past(thread.knowledge.clock.seen, thread.id, state.now + 1)});
}

void DeferredFences::hand_on(World& world) {
  const State& state = world.state;
  world.untold.resize(state.threads.size());
  const ClockTree* last_clock = nullptr;
  ClockTree followed;
  for (Slot slot = 0; slot < state.threads.size(); ++slot) {
    const Thread& thread = state.threads[slot];
    // The slot of a thread that has exited may have another by now.
    if (thread.status == Status::exited || thread.request.as<op::Start>() != nullptr) world.untold[slot] = {};
    if (thread.status == Status::exited) continue;
    const ClockTree& clock = thread.knowledge.clock.seen;
    const bool is_like_last = last_clock != nullptr && last_clock->is_same_tree(clock);
    if (!is_like_last) followed = {};
    for (const auto& [fence, known] : passed_) {
      if (!is_like_last && clock.knows(fence.actor, fence.tick)) followed.join(known, {});
      if (fence.actor == thread.id) world.untold[slot].join(known, {});
    }
    world.untold[slot].join(followed, {});
    last_clock = &clock;
  }
  passed_.clear();
}

void DeferredFences::tell(World& world, Slot slot) const {
  if (slot >= world.untold.size() || world.untold[slot].root() == nullptr) return;
  const Snapshot untold{.clock = {.seen = std::exchange(world.untold[slot], {})}};
  world.state.happens_before.precede_sc_fences(world.state.threads[slot].id, untold, whole_);
}

}  // namespace gridlock::sim
