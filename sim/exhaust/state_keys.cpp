#include "sim/exhaust/state_keys.hpp"

#include <algorithm>
#include <bit>

#include "model/progress.hpp"

namespace gridlock::sim {
namespace {

std::uint64_t key_of_thread(const World& world, Slot slot) {
  const Thread& thread = world.state.threads[slot];
  if (thread.status == Status::exited) return 0;
  Hasher hasher;
  hasher.add(thread.request.hash(), std::uint64_t{world.locals[slot]} << 8 | static_cast<unsigned>(thread.status));
  if (thread.request.as<op::Continue>() != nullptr) hasher.add(thread.result);
  if (const std::uint64_t lateness = world.state.hash_of_lateness(thread.id)) hasher.add(lateness);
  if (model::has_lane(world.state.block_at(slot).warps[warp_of(thread.id)].tainted, lane_of(thread.id))) {
    for (const Taint& taint : thread.taints) {
      hasher.add(taint.hash());
    }
  }
  return hasher.value();
}

std::uint64_t key_of_launch(const Machine& machine, const Grid& grid) {
  Hasher hasher;
  hasher.add(grid.started, grid.first_unstarted, grid.signals_after_wait);
  hasher.add(model::goes_by_number(machine.progress) ? grid.units_begun : std::min(grid.units_begun, 1U));
  for (unsigned index = grid.first_unstarted; index < grid.started_early.size(); ++index) {
    if (grid.started_early[index]) hasher.add(index);
  }
  return hasher.value();
}

/// A collective's mask names its lanes.
bool is_in_a_collective(const State& state, Slot first_lane, const Warp& warp) {
  return std::ranges::any_of(warp.meetings, [&](model::LaneMask meeting) {
    return state.threads[first_lane + std::countr_zero(meeting)].request.as<op::Barrier>() == nullptr;
  });
}

}  // namespace

Key StateKeys::key_of_memory(const State& state) const {
  Key sum;
  for (const Region& region : state.global.regions()) {
    if (assumptions_.is_written(region.id)) sum += region.key(state.global.undefined);
  }
  return sum;
}

void StateKeys::sort_blocks(const State& state) {
  blocks_.clear();
  for (unsigned place = 0; place < state.blocks.size(); ++place) {
    const Block& block = state.blocks[place];
    if (block.live_warps == 0) continue;
    std::uint64_t copies = 0;
    for (const Slot slot : block.copies) {
      copies += key_of_copy(state, state.copy_at(slot));
    }
    KeyBuilder contents;
    for (const auto& [key, mbarrier] : block.mbarriers) {
      // These decide only warnings. Without tokens, a loop through ever more phases still has few states.
      contents.add(mbarrier.last_phase_tested, assumptions_.waits_on_tokens() ? mbarrier.counts.phase : 0);
      contents.add(mbarrier.is_spare, mbarrier.overwriter.has_value());
    }
    const Key key =
        contents.add(hash_of_counts(block), copies, block.has_begun, block.shared.key_of_contents()).value();
    std::uint64_t signature = key.low;
    for (unsigned rank = 0; rank < state.grids[block.grid].threads_per_block(); ++rank) {
      signature += signatures_[block.first_slot + rank] * ((2 * (rank / model::kWarpSize)) + 1);
    }
    blocks_.push_back({.grid = block.grid,
                       .number = assumptions_.swaps_blocks() && block.has_begun ? 0 : block.index + 1,
                       .signature = signature,
                       .place = place,
                       .contents = key});
  }
  std::ranges::sort(blocks_);
}

void StateKeys::add_threads(const State& state, const Block& block, std::vector<Slot>& order) const {
  Slot first_lane = block.first_slot;
  for (const Warp& warp : block.warps) {
    model::for_each_lane(warp.present, [&](unsigned lane) { order.push_back(first_lane + lane); });
    if (assumptions_.swaps_threads() && !is_in_a_collective(state, first_lane, warp)) {
      std::ranges::sort(order.end() - std::popcount(warp.present), order.end(), {},
                        [&](Slot slot) { return std::pair(signatures_[slot], slot); });
    }
    first_lane += model::kWarpSize;
  }
}

Key StateKeys::key_of(World& world) {
  const State& state = world.state;
  clocks_.survey(world);
  own_.resize(state.threads.size());
  for (Slot slot = 0; slot < state.threads.size(); ++slot) {
    own_[slot] = key_of_thread(world, slot);
  }
  signatures_ = own_;
  clocks_.add_to_signatures(signatures_);
  sort_blocks(state);

  KeyBuilder key;
  key.add(key_of_memory(state));
  key.add(state.orders_without_sc_fences, state.has_slipped_release);
  for (const Grid& grid : state.grids) {
    key.add(key_of_launch(state.machine, grid));
  }
  world.order.clear();
  names_.threads.resize(state.threads.size());
  names_.blocks.resize(state.blocks.size());
  for (const SortedBlock& block : blocks_) {
    const std::size_t first = world.order.size();
    names_.blocks[block.place] = ~first;
    key.add(block.grid, block.number, block.contents);
    add_threads(state, state.blocks[block.place], world.order);
    for (std::size_t position = first; position < world.order.size(); ++position) {
      names_.threads[world.order[position]] = position;
      key.add(own_[world.order[position]]);
    }
  }
  clocks_.add_to(key, names_);
  return key.value();
}

}  // namespace gridlock::sim
