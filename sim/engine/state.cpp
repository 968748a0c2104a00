#include "sim/engine/state.hpp"

#include <algorithm>

namespace gridlock::sim {
namespace {

void note_start(Grid& grid, unsigned index) {
  ++grid.started;
  if (index != grid.first_unstarted) {
    grid.started_early.resize(grid.blocks());
    grid.started_early[index] = true;
    return;
  }
  do {
    ++grid.first_unstarted;
  } while (grid.first_unstarted < grid.blocks() && grid.has_started(grid.first_unstarted));
}

}  // namespace

std::uint64_t hash_of_counts(const Block& block) {
  Hasher hasher;
  for (const BarrierState& barrier : block.barriers) {
    const model::Barrier& counts = barrier.counts;
    if (counts.arrived == 0) continue;
    hasher.add(&barrier - block.barriers.data(), counts.arrived, counts.expected_threads, counts.reduces, counts.voters,
               counts.true_votes, barrier.waiting);
  }
  // No wait goes by more of a phase than its parity, and that is kept in memory.
  for (const auto& [key, mbarrier] : block.mbarriers) {
    hasher.add(key, mbarrier.counts.expected, mbarrier.counts.pending, mbarrier.counts.tx);
  }
  return hasher.value();
}

State::State(const Machine& used, AddressSpace memory)
    : machine(used), global(std::move(memory)), happens_before(used.topology) {}

State::State(const Machine& used, const Grid& grid, std::span<const detail::BufferHandle> buffers) : State(used, {}) {
  RegionId id = kFirstBuffer;
  for (const detail::BufferHandle& buffer : buffers) {
    global.add(id++, buffer->bytes, buffer->initialised);
  }
  global.add(kGridCounters, std::vector<std::byte>(machine.topology.devices * sizeof(unsigned)), true);
  make_room_for(add_grid(grid));
  while (machine.block_order == BlockOrder::index && grids.front().has_room()) {
    start_block(0);
  }
}

unsigned State::grid_of(unsigned block) const {
  return static_cast<unsigned>(std::ranges::upper_bound(grids, block, {}, &Grid::first_block) - grids.begin() - 1);
}

unsigned State::add_grid(Grid grid) {
  grid.first_block = blocks_numbered();
  grids.push_back(std::move(grid));
  return static_cast<unsigned>(grids.size() - 1);
}

// Where lanes run together, each warp begins at a multiple of 32.
unsigned State::slots_of_block(const Grid& grid) const {
  return machine.runs_warps ? model::warp_count(grid.threads_per_block()) * model::kWarpSize : grid.threads_per_block();
}

Slot State::take_slots(unsigned count) {
  if (std::vector<Slot>& spare = free_thread_slots[count]; !spare.empty()) {
    const Slot first = spare.back();
    spare.pop_back();
    return first;
  }
  const auto first = static_cast<Slot>(threads.size());
  threads.resize(first + count);
  if (copies.empty()) return first;
  // Copies are numbered after the threads, so they move up.
  for (auto slot = static_cast<Slot>(first + copies.size()); slot-- > first;) {
    if (!runnable.contains(slot)) continue;
    runnable.erase(slot);
    runnable.insert(slot + count);
  }
  const auto move_up = [count](Slot& slot) { slot += count; };
  std::ranges::for_each(free_copy_slots, move_up);
  std::ranges::for_each(blocks, [&](Block& block) { std::ranges::for_each(block.copies, move_up); });
  if (last_actor && *last_actor >= first) move_up(*last_actor);
  return first;
}

void State::make_room_for(unsigned grid_index) {
  const Grid& grid = grids[grid_index];
  if (grid.started != 0 || !threads.empty()) return;
  const std::size_t count = std::min(grid.capacity, grid.blocks());
  blocks.reserve(count);
  threads.reserve(count * slots_of_block(grid));
}

void State::start_block(unsigned grid_index, unsigned index) {
  Grid& grid = grids[grid_index];
  if (free_places.empty()) {
    free_places.push_back(static_cast<unsigned>(blocks.size()));
    blocks.emplace_back();
  }
  const unsigned place = free_places.back();
  free_places.pop_back();
  Block& block = blocks[place];
  block.index = grid.first_block + index;
  note_start(grid, index);
  block.grid = grid_index;
  block.first_slot = take_slots(slots_of_block(grid));
  ++grid.resident;
  ++blocks_started;
  place_of_block[block.index] = place;
  const unsigned size = grid.threads_per_block();
  block.warps.reserve(model::warp_count(size));
  for (unsigned warp = 0; warp < model::warp_count(size); ++warp) {
    const model::LaneMask lanes = model::lanes_of_warp(size, warp);
    block.warps.push_back(
        {.present = lanes, .live = lanes, .ready = machine.holds_lanes() ? lanes : 0, .common = grid.clock.seen});
    block.live_warps |= model::WarpMask{1} << warp;
  }
  for (unsigned rank = 0; rank < size; ++rank) {
    Thread& thread = threads[block.first_slot + rank];
    thread.id = actor_of({.block = block.index, .thread = rank});
    thread.place = place;
    thread.status = machine.holds_lanes() && rank % model::kWarpSize != 0 ? Status::held : Status::runnable;
    thread.request = {.instruction = thread.status == Status::held ? Instruction(op::Continue{}) : op::Start{}};
    thread.knowledge.clock = grid.clock;
    if (thread.status == Status::runnable) runnable.insert(block.first_slot + rank);
  }
}

void State::retire_block(unsigned place) {
  Block& block = blocks[place];
  Grid& grid = grids[block.grid];
  --grid.resident;
  place_of_block.erase(block.index);
  free_thread_slots[slots_of_block(grid)].push_back(block.first_slot);
  free_places.push_back(place);
  block = {};
}

void State::wake_parked() {
  for (Slot slot = 0; slot < threads.size(); ++slot) {
    if (threads[slot].status != Status::parked) continue;
    threads[slot].status = Status::runnable;
    runnable.insert(slot);
  }
}

std::optional<Slot> State::slot_of(ThreadId thread) const {
  const auto found = place_of_block.find(thread.block);
  if (found == place_of_block.end()) return std::nullopt;
  const Block& block = blocks[found->second];
  if (thread.thread >= grids[block.grid].threads_per_block()) return std::nullopt;
  return block.first_slot + thread.thread;
}

std::optional<Slot> State::slot_of_copy(unsigned number) const {
  const auto found = std::ranges::find(copies, number, &Copy::number);
  const auto slot = static_cast<Slot>(threads.size() + (found - copies.begin()));
  return runnable.contains(slot) ? std::optional(slot) : std::nullopt;
}

std::uint64_t State::control_hash() const {
  Hasher hasher;
  hasher.add(blocks_started);
  for (const Thread& thread : threads) {
    hasher.add(thread.status);
    if (thread.status == Status::exited) continue;
    hasher.add(thread.request.hash());
    if (thread.request.as<op::Continue>() != nullptr) hasher.add(thread.result);
  }
  for (const Block& block : blocks) {
    for (const Warp& warp : block.warps) {
      hasher.add(warp.patience, warp.left_behind, warp.impatient, warp.waited);
    }
    hasher.add(hash_of_counts(block));
    for (const Slot slot : block.copies) {
      hasher.add(copy_at(slot).request.hash());
    }
  }
  return hasher.value();
}

std::uint64_t State::memory_hash() const {
  Hasher hasher;
  global.hash_contents_into(hasher);
  for (const Block& block : blocks) {
    block.shared.hash_contents_into(hasher);
  }
  return hasher.value();
}

}  // namespace gridlock::sim
