#include "sim/engine/state.hpp"

#include <algorithm>
#include <utility>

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
  if (grid.cluster_size() > 1) {
    machine.topology.clusters.push_back(
        {.first_block = grid.first_block, .blocks = grid.blocks(), .shape = grid.cluster_shape()});
  }
  if (grid.sync_domain != 0 || grid.device != 0) {
    machine.topology.spans_devices |= grid.device != 0 && grid.device != kHostDevice;
    machine.topology.domains.push_back(
        {.first_block = grid.first_block, .blocks = grid.blocks(), .number = grid.sync_domain, .device = grid.device});
  }
  if (grid.changes_topology()) happens_before.set_topology(machine.topology);
  if (grid.predecessor) {
    const Grid& before = grids[*grid.predecessor];
    machine.has_dependent_launch = true;
    grid.is_held_back = true;
    if (before.signalled == before.blocks()) free_dependent(grid);
    if (before.is_over) grid.awaited.join(clock_at_end(*grid.predecessor));
  }
  grids.push_back(std::move(grid));
  return static_cast<unsigned>(grids.size() - 1);
}

unsigned State::peer_of(unsigned block, unsigned rank) const {
  const Grid& grid = grids[grid_of(block)];
  return grid.first_block + grid.cluster_shape().member(block - grid.first_block, rank);
}

Block* State::resident_peer(const Block& block, unsigned rank) {
  const auto found = place_of_block.find(peer_of(block.index, rank));
  return found == place_of_block.end() ? nullptr : &blocks[found->second];
}

bool State::cluster_has_begun(const Block& block) const {
  bool has_begun = block.has_begun;
  for (unsigned rank = 0; !has_begun && rank < grids[block.grid].cluster_size(); ++rank) {
    const auto found = place_of_block.find(peer_of(block.index, rank));
    has_begun = found == place_of_block.end() || blocks[found->second].has_begun;
  }
  return has_begun;
}

void State::free_dependent(Grid& grid) const {
  const Grid& before = grids[grid.predecessor.value_or(0)];
  grid.is_held_back = false;
  grid.clock.join(before.clock);
  if (before.signals_after_wait) grid.clock.join(before.awaited);
}

Clock State::clock_at_end(unsigned grid_index) const {
  const Grid& grid = grids[grid_index];
  Clock clock = grid.clock;
  clock.join(grid.awaited);
  clock.join(grid.learned);
  clock.seen.raise_blocks(grid.first_block, grid.blocks(), now);
  if (has_async_work && grid.first_block < kMaxBlocksWithQueues) {
    const auto first_actor_of = [this](unsigned block) {
      return machine.topology.blocks() + (std::min(block, kMaxBlocksWithQueues) * Topology::kAgentStride);
    };
    const unsigned first = first_actor_of(grid.first_block);
    clock.seen.raise_blocks(first, first_actor_of(grid.first_block + grid.blocks()) - first, now);
  }
  clock.fence_every_proxy();
  return clock;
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
  const model::ClusterShape shape = grids[grid_index].cluster_shape();
  for (unsigned rank = 0; rank < shape.size(); ++rank) {
    start_one_block(grid_index, shape.member(index, rank));
  }
}

void State::start_one_block(unsigned grid_index, unsigned index) {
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
  block.place = place;
  block.cluster_rank = grid.cluster_shape().rank_in_cluster(index);
  block.first_slot = take_slots(slots_of_block(grid));
  ++grid.resident;
  ++blocks_started;
  place_of_block[block.index] = place;
  const unsigned size = grid.threads_per_block();
  block.warps.reserve(model::warp_count(size));
  for (unsigned warp = 0; warp < model::warp_count(size); ++warp) {
    const model::LaneMask lanes = model::lanes_of_warp(size, warp);
    block.warps.push_back({.present = lanes,
                           .live = lanes,
                           .ready = machine.holds_lanes() ? lanes : 0,
                           .common = grid.clock.seen,
                           .only_lane0_is_current = may_update_only_lane0});
    block.live_warps |= model::WarpMask{1} << warp;
  }
  for (unsigned rank = 0; rank < size; ++rank) {
    Thread& thread = threads[block.first_slot + rank];
    thread.id = actor_of({.block = block.index, .thread = rank});
    thread.place = place;
    thread.status = machine.holds_lanes() && rank % model::kWarpSize != 0 ? Status::held : Status::runnable;
    thread.met_at = 0;
    if (thread.status == Status::held && may_update_only_lane0) continue;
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
  bool has_peer_left = false;
  for (unsigned rank = 0; !cluster_barriers.empty() && rank < grid.cluster_size(); ++rank) {
    has_peer_left = has_peer_left || resident_peer(block, rank) != nullptr;
  }
  if (!has_peer_left) cluster_barriers.erase(machine.topology.cluster_of(block.index));
  free_thread_slots[slots_of_block(grid)].push_back(block.first_slot);
  free_places.push_back(place);
  block = {};
}

void State::allow_updating_only_lane0(bool lets) {
  if (!std::exchange(may_update_only_lane0, lets) || lets) return;
  for (Block& block : blocks) {
    for (unsigned index = 0; index < block.warps.size(); ++index) {
      catch_up(block.warps[index], block.first_slot + (index * model::kWarpSize));
    }
  }
}

void State::catch_up(Warp& warp, Slot first_lane) {
  if (!std::exchange(warp.only_lane0_is_current, false)) return;
  const Thread& leader = threads[first_lane];
  const bool is_ready = leader.status == Status::runnable;
  model::for_each_lane(warp.present & ~model::lane_bit(0), [&](unsigned lane) {
    Thread& follower = threads[first_lane + lane];
    follower.status = is_ready ? Status::held : leader.status;
    follower.request = leader.request;
    if (is_ready) follower.request.instruction = op::Continue{};
    follower.result = leader.result;
    follower.knowledge.clock = leader.knowledge.clock;
  });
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

}  // namespace gridlock::sim
