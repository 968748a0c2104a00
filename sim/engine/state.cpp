#include "sim/engine/state.hpp"

#include <algorithm>

namespace gridlock::sim {
namespace {

void hash_request(const Request& request, Hasher& hasher) {
  const Operands& operands = request.operands;
  hasher.add(request.instruction.index(), request.site, operands.value, operands.extra);
  for (const Address& address : {operands.address, operands.source, operands.barrier}) {
    hasher.add(address.region, address.offset);
  }
}

void hash_waits(const Block& block, Hasher& hasher) {
  for (const Warp& warp : block.warps) {
    hasher.add(warp.patience);
  }
  for (const BarrierState& barrier : block.barriers) {
    const model::Barrier& counts = barrier.counts;
    hasher.add(counts.arrived, counts.expected_threads, counts.reduces, counts.voters, counts.true_votes);
  }
  // No operation can tell more of a phase than its parity, and that is kept in memory.
  for (const auto& [key, mbarrier] : block.mbarriers) {
    hasher.add(key, mbarrier.counts.expected, mbarrier.counts.pending, mbarrier.counts.tx);
  }
}

}  // namespace

State::State(const Machine& launched, std::span<const detail::BufferHandle> buffers)
    : machine(launched),
      happens_before(launched.topology),
      blocks(launched.resident_blocks),
      threads(std::size_t{launched.resident_blocks} * launched.threads_per_block) {
  RegionId id = kFirstBuffer;
  for (const detail::BufferHandle& buffer : buffers) {
    global.add(id++, buffer->bytes, buffer->initialised);
  }
  global.add(kGridCounters, std::vector<std::byte>(machine.topology.devices * sizeof(unsigned)), true);
  for (unsigned place = 0; place < machine.resident_blocks; ++place) {
    start_block(place);
  }
}

void State::start_block(unsigned place) {
  Block& block = blocks[place];
  block.index = blocks_started++;
  place_of_block[block.index] = place;
  for (unsigned warp = 0; warp < model::warp_count(machine.threads_per_block); ++warp) {
    const model::LaneMask lanes = model::lanes_of_warp(machine.threads_per_block, warp);
    block.warps.push_back({.present = lanes, .live = lanes});
    block.live_warps |= model::WarpMask{1} << warp;
  }
  for (unsigned rank = 0; rank < machine.threads_per_block; ++rank) {
    const Slot slot = (place * machine.threads_per_block) + rank;
    Thread& thread = threads[slot];
    thread.id = actor_of({.block = block.index, .thread = rank});
    thread.place = place;
    thread.status = Status::runnable;
    thread.request = {};
    runnable.insert(slot);
  }
}

std::optional<Slot> State::slot_of(ThreadId thread) const {
  const auto found = place_of_block.find(thread.block);
  if (found == place_of_block.end() || thread.thread >= machine.threads_per_block) return std::nullopt;
  return (found->second * machine.threads_per_block) + thread.thread;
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
    hash_request(thread.request, hasher);
    if (thread.request.as<op::Continue>() != nullptr) hasher.add(thread.result);
  }
  for (const Block& block : blocks) {
    hash_waits(block, hasher);
    for (const Slot slot : block.copies) {
      hash_request(copy_at(slot).request, hasher);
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

std::uint64_t State::hash() const {
  Hasher hasher;
  hasher.add(control_hash(), memory_hash());
  happens_before.hash_into(hasher);
  global.hash_publications_into(hasher);
  for (const Thread& thread : threads) {
    thread.knowledge.hash_into(hasher);
  }
  for (const Block& block : blocks) {
    block.shared.hash_publications_into(hasher);
    for (const BarrierState& barrier : block.barriers) {
      barrier.clock.hash_into(hasher);
    }
    for (const auto& [key, mbarrier] : block.mbarriers) {
      mbarrier.open.hash_into(hasher.add(mbarrier.counts.phase, mbarrier.last_phase_tested));
      mbarrier.completed.hash_into(hasher);
    }
  }
  return hasher.value();
}

}  // namespace gridlock::sim
