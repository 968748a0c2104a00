// Fences that make ordinary accesses visible to something else: the async proxy, tensor copies' maps, other blocks'
// mbarrier operations.
#include <algorithm>

#include "sim/engine/engine.hpp"

namespace gridlock::sim {

// It counts anywhere on the way from an access to the copy, in the writer or in the issuer.
void Engine::perform(const Lane& lane, op::ProxyFence instruction) {
  if (!require_sm90(lane)) return;
  lane.warp().shares_clock = false;
  go_on_after(lane, [&](const Lane& each) {
    Clock& clock = each.thread.knowledge.clock;
    ClockTree past = with_own_past(clock.seen, each.thread.id, state_.now);
    for (const View view : kViewsInTime) {
      if (view != View::elapsed) past.join(clock.views[view], {});
    }
    if (instruction.covers_global) clock.views.edit(View::proxied_global).join(past, {});
    if (instruction.covers_shared) clock.views.edit(View::proxied_shared).join(past, {});
  });
}

void Engine::perform(const Lane& lane, op::InitFence /*instruction*/) {
  if (!require_sm90(lane)) return;
  lane.warp().shares_clock = false;
  go_on_after(lane, [&](const Lane& each) {
    Clock& clock = each.thread.knowledge.clock;
    clock.views.edit(View::inits).join(with_own_past(clock.seen, each.thread.id, state_.now), {});
  });
}

void Engine::perform(const Lane& lane, op::TensorMapFence instruction) {
  if (!require_sm90(lane)) return;
  lane.warp().shares_clock = false;
  go_on_after(lane, [&](const Lane& each) {
    Clock& clock = each.thread.knowledge.clock;
    if (!instruction.acquires) {
      clock.views.edit(View::tensor_maps).join(with_own_past(clock.seen, each.thread.id, state_.now), {});
      return;
    }
    AcquiredMap& map = lane.block.async.tensor_maps[{each.operands().address.key(), each.thread.id}];
    map.tick = state_.now;
    map.fenced.join(clock.views[View::tensor_maps], {});
  });
}

bool Engine::read_tensor_map(Slot slot, SiteId site, Address address, std::span<std::byte> map) {
  const Lane lane = caught_up_lane_at(slot);
  const std::optional<Bytes> bytes = locate_data(lane, site, address, map.size(), 1);
  if (!bytes) return false;
  const Clock& clock = lane.thread.knowledge.clock;
  ClockTree fenced = state_.grids[lane.block.grid].clock.seen;
  fenced.join(clock.views[View::dependency], {});
  const auto& acquired = lane.block.async.tensor_maps;
  for (const auto& [where, acquire] :
       std::ranges::subrange(acquired.lower_bound({address.key(), 0}), acquired.lower_bound({address.key() + 1, 0}))) {
    if (where.second == lane.thread.id || clock.seen.knows(where.second, acquire.tick)) fenced.join(acquire.fenced, {});
  }
  Access access = access_of(lane, site, *bytes, AccessKind::read, std::nullopt);
  access.fenced = &fenced;
  access.is_of_tensor_map = true;
  observer_.on_access(access, clock);
  std::ranges::copy(bytes->data, map.begin());
  count_plain_access(lane, site, *bytes, AccessKind::read);
  return true;
}

}  // namespace gridlock::sim
