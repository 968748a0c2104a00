#include "sim/engine/progress.hpp"

#include <bit>

namespace gridlock::sim {

Guarantees::Guarantees(const State& state) : state_(state), lowest_unfinished_(state.grids.size(), kNoActor) {
  for (const Block& block : state.blocks) {
    if (block.live_warps == 0) continue;
    const auto warp = static_cast<unsigned>(std::countr_zero(block.live_warps));
    const unsigned rank = (warp * model::kWarpSize) + std::countr_zero(block.warps[warp].live);
    unsigned& lowest = lowest_unfinished_[block.grid];
    lowest = std::min(lowest, unit_of(actor_of({.block = block.index, .thread = rank})));
  }
}

unsigned Guarantees::unit_of(ActorId thread) const {
  return state_.machine.progress_by_thread ? thread : block_of(thread);
}

model::Standing Guarantees::standing_of(Slot slot) const {
  const Thread& thread = state_.threads[slot];
  const Block& block = state_.block_at(slot);
  const Grid& grid = state_.grids[block.grid];
  const bool launch_has_begun = grid.last_begun != kNoActor;
  return {.has_begun = state_.machine.progress_by_thread ? thread.request.as<op::Start>() == nullptr : block.has_begun,
          .launch_has_begun = launch_has_begun,
          .is_lowest_unfinished = unit_of(thread.id) == lowest_unfinished_[block.grid],
          .a_higher_one_has_begun = launch_has_begun && unit_of(grid.last_begun) > unit_of(thread.id),
          .is_cooperative = grid.launch.cooperative};
}

bool Guarantees::cover(Slot slot) const {
  return state_.is_copy(slot) || model::is_sure_of_turns(state_.machine.progress, standing_of(slot));
}

}  // namespace gridlock::sim
