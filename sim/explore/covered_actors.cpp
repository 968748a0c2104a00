#include "sim/explore/covered_actors.hpp"

#include <algorithm>

namespace gridlock::sim {

void CoveredActors::before_step(Slot slot) {
  if (state_.is_copy(slot)) return;
  if (state_.machine.progress_by_thread() || !state_.block_at(slot).has_begun) guarantees_.reset();
}

void CoveredActors::update() {
  if (!guarantees_ || blocks_started_ != state_.blocks_started || blocks_resident_ != state_.place_of_block.size()) {
    judge_blocks();
  }
  for (const Slot slot : state_.runnable.recent()) {
    admit(slot);
  }
  members_.forget_recent();
  const std::optional<Slot> last = state_.last_actor;
  if (last && !state_.is_copy(*last) && state_.threads[*last].status == Status::parked) parked_.insert(*last);
}

void CoveredActors::judge_blocks() {
  const Guarantees& guarantees = guarantees_.emplace(state_);
  blocks_started_ = state_.blocks_started;
  blocks_resident_ = state_.place_of_block.size();
  admitted_.resize(state_.blocks.size());
  const bool goes_by_block = !state_.machine.progress_by_thread();
  for (std::size_t place = 0; place < state_.blocks.size(); ++place) {
    const Block& block = state_.blocks[place];
    if (block.live_warps == 0 || (goes_by_block && !guarantees.cover(block.first_slot))) {
      admitted_[place].reset();
    } else if (std::exchange(admitted_[place], block.index) != block.index || !goes_by_block) {
      for (unsigned rank = 0; rank < state_.grids[block.grid].threads_per_block(); ++rank) {
        admit(block.first_slot + rank);
      }
    }
  }
}

void CoveredActors::admit(Slot slot) {
  if (contains(slot)) members_.insert(slot);
}

bool CoveredActors::contains(Slot slot) const {
  return guarantees_ && state_.runnable.contains(slot) && guarantees_->cover(slot);
}

std::optional<Slot> CoveredActors::next_from(Slot slot) {
  while (!members_.empty()) {
    const Slot next = members_.next_from(slot);
    if (contains(next)) return next;
    members_.erase(next);
  }
  return std::nullopt;
}

bool CoveredActors::has_parked_thread() {
  while (!parked_.empty() && state_.threads[*parked_.begin()].status != Status::parked) {
    parked_.erase(parked_.begin());
  }
  return !parked_.empty();
}

bool CoveredActors::starves() {
  // A host may be slow to start a block that fits. If that has a low number, it may be sure of turns once it is there.
  const auto awaits_low_block = [](const Grid& grid) { return grid.has_room() && grid.first_unstarted < grid.started; };
  return has_parked_thread() && !next_from(0) && std::ranges::none_of(state_.grids, awaits_low_block);
}

}  // namespace gridlock::sim
