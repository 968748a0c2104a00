// Bulk copies. A copy in flight is an actor of its own: the strategy picks when it lands, and its accesses are
// unordered with everything from its issue until a thread acquires its completion.
#include <algorithm>

#include "sim/engine/engine.hpp"

namespace gridlock::sim {

using model::Violation;

void Engine::perform(const Lane& lane, op::BulkCopy /*instruction*/) {
  if (!require_sm90(lane)) return;
  const Request& request = lane.thread.request;
  const Operands& operands = request.operands;
  const std::uint64_t size = operands.value;
  if (size == 0 || size % model::kBulkCopyGranule != 0 || !operands.address.is_shared() ||
      operands.source.is_shared()) {
    halt(lane, {.violation = Violation::copy_operands_invalid, .value = size});
    return;
  }
  if (!locate_data(lane, request.site, operands.address, size, model::kBulkCopyGranule)) return;
  if (!locate_data(lane, request.site, operands.source, size, model::kBulkCopyGranule)) return;
  const std::optional<Bytes> word = locate_mbarrier(lane, operands.barrier);
  MbarrierState* mbarrier = word ? live_mbarrier(lane, *word, AccessKind::read) : nullptr;
  if (!word || mbarrier == nullptr) return;
  announce(lane, request.site, *word, AccessKind::read, model::Scope::block);
  if (!mbarrier->copy_actor) {
    mbarrier->copy_actor = actor_of({.block = state_.machine.topology.blocks()}) + state_.copy_actors++;
  }

  Copy copy{.number = state_.copies_issued++, .request = request};
  copy.read = {.thread = lane.thread.id,
               .tick = kInFlight + copy.number,
               .site = request.site,
               .copy = mbarrier->copy_actor,
               .address = operands.source,
               .size = static_cast<std::uint32_t>(size),
               .place = lane.thread.place};
  copy.write = copy.read;
  copy.write.kind = AccessKind::write;
  copy.write.address = operands.address;
  if (logs_) log(lane, {.result = copy.number});
  // A clock does not say which space a proxy fence was for, but none counts where no fence at all has covered it.
  const Clock& fenced = lane.thread.knowledge.clock;
  Clock unfenced{.seen = fenced.seen, .proxied = state_.grids[lane.block.grid].clock.proxied};
  unfenced.proxied.join(state_.grids[lane.block.grid].awaited.proxied, {});
  observer_.on_access(copy.read, state_.has_global_proxy_fence ? fenced : unfenced);
  observer_.on_access(copy.write, state_.has_shared_proxy_fence ? fenced : unfenced);

  if (state_.free_copy_slots.empty()) {
    state_.free_copy_slots.push_back(static_cast<Slot>(state_.threads.size() + state_.copies.size()));
    state_.copies.emplace_back();
  }
  const Slot slot = state_.free_copy_slots.back();
  state_.free_copy_slots.pop_back();
  state_.copies[slot - state_.threads.size()] = copy;
  state_.runnable.insert(slot);
  lane.block.copies.push_back(slot);
  lane.thread.spin.reset();
}

void Engine::land_copy(Slot slot) {
  const Copy& copy = state_.copy_at(slot);
  Block& block = state_.blocks[copy.write.place];
  state_.runnable.erase(slot);
  state_.free_copy_slots.push_back(slot);
  std::erase(block.copies, slot);

  const Bytes source = state_.global.bytes_at(copy.read.address, copy.read.size);
  const Bytes target = block.shared.bytes_at(copy.write.address, copy.write.size);
  block.shared.end_strong_stores(target);
  write(block, target, source.data);
  // Copying an unwritten byte is harmless; reading it later is not.
  std::ranges::transform(target.flags, source.flags, target.flags.begin(),
                         [](std::uint8_t own, std::uint8_t copied) { return own | (copied & flag::undefined); });
  observer_.on_access_finished(copy.read, state_.now);
  observer_.on_access_finished(copy.write, state_.now);

  const Address barrier = copy.request.operands.barrier;
  MbarrierState& mbarrier = block.mbarriers.at(barrier.key());
  const auto counts = model::update(mbarrier.counts, model::MbarrierOp::complete_tx, copy.write.size);
  if (!counts.ok()) {
    observer_.on_fault({.violation = counts.violation(),
                        .thread = copy.write.thread,
                        .tick = state_.now,
                        .site = copy.request.site,
                        .address = barrier,
                        .value = copy.write.size,
                        .mbarrier = mbarrier.counts});
    return;
  }
  state_.happens_before.complete_copy(copy.write.thread, copy.write.copy.value_or(0), state_.now, mbarrier.open);
  const bool completed =
      set_counts(block, block.shared.bytes_at(barrier, model::kMbarrierBytes), mbarrier, counts.value());
  if (!logs_) return;
  observer_.on_event({.stage = Event::Stage::landed,
                      .thread = copy.write.thread,
                      .tick = state_.now,
                      .request = copy.request,
                      .result = copy.number,
                      .mbarrier = counts.value(),
                      .completed_phase = completed});
}

}  // namespace gridlock::sim
