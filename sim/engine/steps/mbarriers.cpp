#include "sim/engine/steps/mbarriers.hpp"

#include <algorithm>
#include <utility>

#include "sim/engine/steps/clusters.hpp"
#include "sim/engine/steps/plain_accesses.hpp"
#include "sim/engine/steps/spins.hpp"
#include "sim/engine/steps/strong_accesses.hpp"
#include "sim/engine/steps/threads.hpp"

namespace gridlock::sim::engine {
namespace {

using model::MbarrierOp;
using model::Scope;
using model::Violation;

constexpr std::uint64_t kInvalidatedWord = ~std::uint64_t{0};

model::Order order_of(op::Mbarrier instruction) {
  return instruction.is_relaxed ? model::Order::relaxed : model::default_order(instruction.op);
}

std::span<const std::byte> bytes_of(const std::uint64_t& word) {
  return std::as_bytes(std::span(&word, 1));
}

/// A copy that has completed on the mbarrier with no thread knowing it. In another schedule, it is still in flight.
const PendingSharedUse* unheard_copy_on(const State& state, const Block& block, Address barrier) {
  const auto threads = std::span(state.threads).subspan(block.first_slot, state.grids[block.grid].threads_per_block());
  for (const auto& [key, actors] : block.async.copy_actors) {
    if (key.first != barrier.key()) continue;
    for (const ActorId actor : actors.idle) {
      const auto visit = block.async.pending_uses.find(actor);
      if (visit == block.async.pending_uses.end()) continue;
      const auto knows_use = [&](const ClockTree& tree) { return tree.knows(actor, visit->second.tick); };
      const auto has_heard = [&](const Thread& thread) { return thread.knowledge.clock.knows_in_time(knows_use); };
      if (std::ranges::none_of(threads, has_heard)) return &visit->second;
    }
  }
  return nullptr;
}

// `cuda::pipeline` picks one lane to drop all of a warp's lanes from the count, by a collective that orders no memory.
Clock clock_with_lanes_met(const StepContext& step, const Lane& lane) {
  Clock clock = lane.thread.knowledge.clock;
  const ClockTree known = with_own_past(clock.seen, lane.thread.id, step.state.now);
  for (unsigned rank = 0; rank < step.state.grids[lane.block.grid].threads_per_block(); ++rank) {
    const Thread& other = step.state.threads[lane.block.first_slot + rank];
    bool has_heard = false;
    model::for_each_lane(other.met_at != 0 ? other.met_lanes : 0, [&](unsigned index) {
      has_heard = has_heard || known.knows(other.id - lane_of(other.id) + index, other.met_at + 1);
    });
    if (has_heard) clock.seen = with_own_past(std::move(clock.seen), other.id, other.met_at);
  }
  return clock;
}

bool require_no_copy_on(StepContext& step, const Lane& lane, const Bytes& word) {
  const auto refuse = [&](ActorId issuer, SiteId site) {
    halt(step, lane,
         {.violation = Violation::mbarrier_retired_under_copy, .address = word.address, .other = {{issuer, site}}});
    return false;
  };
  for (const Slot slot : lane.block.copies) {
    const Copy& copy = step.state.copy_at(slot);
    if (copy.barrier == word.address) return refuse(copy.issuer, copy.request.site);
  }
  const PendingSharedUse* unheard = unheard_copy_on(step.state, lane.block, word.address);
  return unheard == nullptr || refuse(unheard->thread, unheard->site);
}

void init_mbarrier(StepContext& step, const Lane& lane, const Bytes& word) {
  const auto count = static_cast<std::uint32_t>(lane.operands().value);
  const model::Result<model::Mbarrier> counts = model::init_mbarrier(count);
  if (!counts.ok()) {
    halt(step, lane, {.violation = counts.violation(), .address = word.address, .value = count});
    return;
  }
  if (!require_no_copy_on(step, lane, word)) return;
  const auto live = lane.block.mbarriers.find(word.address.key());
  const bool is_live = live != lane.block.mbarriers.end() && !live->second.overwriter;
  if (is_live)
    report_fault(step, lane,
                 {.violation = Violation::mbarrier_reinitialised, .warning = true, .address = word.address});
  // Like any store of one value by several threads, this is only a warning in PTX.
  const bool changes_nothing = step.state.machine.runs_warps && is_live && live->second.counts == counts.value();
  announce_plain(step, lane, lane.thread.request.site, word, AccessKind::write, changes_nothing);
  lane.block.shared.end_strong_stores(word);
  write_bytes(step, word, bytes_of(0));
  word.change_flags(flag::mbarrier, 0);
  const Publications nothing{.writer = lane.thread.id, .size = model::kMbarrierBytes};
  lane.block.mbarriers[word.address.key()] = {
      .counts = counts.value(), .open = nothing, .completed = nothing, .is_spare = step.state.machine.runs_warps};
  if (step.logs) log_event(step, lane, {.mbarrier = counts.value()});
}

void inval_mbarrier(StepContext& step, const Lane& lane, const Bytes& word) {
  if (live_mbarrier(step, lane, word, AccessKind::write) == nullptr || !require_no_copy_on(step, lane, word)) return;
  Access access = access_of(step, lane, lane.thread.request.site, word, AccessKind::write, std::nullopt);
  access.is_of_mbarrier = true;
  announce_access(step, lane, access, clock_with_lanes_met(step, lane));
  write_bytes(step, word, bytes_of(kInvalidatedWord));
  word.change_flags(flag::invalidated | flag::undefined, flag::mbarrier);
  lane.block.mbarriers.erase(word.address.key());
  if (step.logs) log_event(step, lane, {});
}

void update_mbarrier(StepContext& step, const Lane& lane, const Bytes& word, op::Mbarrier instruction) {
  const MbarrierOp op = instruction.op;
  MbarrierState* mbarrier = live_mbarrier(step, lane, word, AccessKind::update);
  if (mbarrier == nullptr) return;
  announce_mbarrier(step, lane, word, AccessKind::update);
  const auto operand = static_cast<std::uint32_t>(lane.operands().value);
  const model::Mbarrier before = mbarrier->counts;
  const model::Result<model::Mbarrier> after = model::update(before, op, operand);
  if (!after.ok()) {
    const bool is_one_arrival = model::expects_bytes(op) && after.violation() == Violation::mbarrier_too_many_arrivals;
    halt(step, lane,
         {.violation = after.violation(),
          .address = address_seen_by(step, lane, word),
          .value = is_one_arrival ? 1 : operand,
          .mbarrier = before});
    return;
  }
  if (model::is_arrival(op) && !std::exchange(mbarrier->last_phase_tested, true)) {
    report_fault(step, lane,
                 {.violation = Violation::mbarrier_phase_never_tested,
                  .warning = true,
                  .address = address_seen_by(step, lane, word),
                  .mbarrier = before});
  }
  const StrongAccess access = strong_access(step, lane, word, order_of(instruction), instruction.scope);
  step.state.happens_before.arrive(lane.thread.knowledge, access, step.state.blocks[word.place].index, mbarrier->open);
  lane.thread.result = model::encode_token(model::token_of(before, op));
  const bool completed = set_counts(step, word, *mbarrier, after.value());
  if (step.logs)
    log_event(step, lane, {.result = lane.thread.result, .mbarrier = after.value(), .completed_phase = completed});
}

// A compiler may extend a true parity bit with its sign. That works, because ptxas keeps only the lowest bit.
std::uint64_t operand_of_wait(StepContext& step, const Lane& lane, const Bytes& word, MbarrierOp op) {
  const std::uint64_t operand = lane.operands().value;
  const bool is_minus_one = static_cast<std::int32_t>(operand) == -1;
  if (!is_minus_one || !model::waits_on_parity(op) || !step.state.machine.runs_warps) return operand;
  report_fault(step, lane,
               {.violation = Violation::mbarrier_parity_out_of_range,
                .warning = true,
                .address = word.address,
                .value = operand,
                .text = "that is -1, which counts as 1 because ptxas keeps only the lowest bit"});
  return 1;
}

void test_mbarrier(StepContext& step, const Lane& lane, const Bytes& word, op::Mbarrier instruction) {
  const MbarrierOp op = instruction.op;
  MbarrierState* mbarrier = live_mbarrier(step, lane, word, AccessKind::read);
  if (mbarrier == nullptr) return;
  const std::uint64_t operand = operand_of_wait(step, lane, word, op);
  const model::Result<bool> passes = model::wait_passes(mbarrier->counts, op, operand);
  if (!passes.ok()) {
    halt(step, lane, {.violation = passes.violation(), .address = word.address, .value = operand});
    return;
  }
  const bool spurious =
      passes.value() && model::may_fail_spuriously(op) && step.chooser.choose(Choice::poll_fails, 2) == 1;
  lane.thread.result = passes.value() && !spurious ? 1 : 0;
  if (lane.thread.result == 1) {
    mbarrier->last_phase_tested = true;
    const StrongAccess access = strong_access(step, lane, word, order_of(instruction), instruction.scope);
    step.state.happens_before.pass_wait(lane.thread.knowledge, access, mbarrier->completed);
    if (!model::waits_on_parity(op) &&
        model::names_forgotten_phase(mbarrier->counts, model::decode_token(operand).value())) {
      report_fault(step, lane,
                   {.violation = Violation::mbarrier_token_too_old,
                    .warning = true,
                    .address = word.address,
                    .mbarrier = mbarrier->counts});
    }
  }
  announce_mbarrier(step, lane, word, AccessKind::read);
  if (spurious) {
    lane.thread.spin.reset();  // The next poll may pass with nothing changed, so this one proves no spin.
  } else {
    note_poll(step, lane, word);
  }
  if (step.logs) log_event(step, lane, {.result = lane.thread.result, .mbarrier = mbarrier->counts});
}

}  // namespace

std::optional<Bytes> locate_mbarrier(StepContext& step, const Lane& lane, Address address) {
  const std::optional<Bytes> word = locate(step, lane, 0, address, model::kMbarrierBytes, model::kMbarrierBytes);
  if (!word || address.is_shared()) return word;
  halt(step, lane, {.violation = Violation::mbarrier_not_in_shared_memory, .address = address});
  return std::nullopt;
}

MbarrierState* live_mbarrier(StepContext& step, const Lane& lane, const Bytes& word, AccessKind kind) {
  auto& mbarriers = step.state.blocks[word.place].mbarriers;
  if (const auto found = mbarriers.find(word.address.key()); found != mbarriers.end()) {
    MbarrierState& mbarrier = found->second;
    mbarrier.is_spare = false;
    if (!mbarrier.overwriter) return &mbarrier;
    halt(step, lane,
         {.violation = Violation::overwritten_mbarrier_used,
          .address = address_seen_by(step, lane, word),
          .other = mbarrier.overwriter});
    return nullptr;
  }
  announce_mbarrier(step, lane, word, kind);
  const bool invalidated = (word.any_flags() & flag::invalidated) != 0;
  halt(step, lane,
       {.violation = invalidated ? Violation::mbarrier_invalidated : Violation::mbarrier_not_initialised,
        .address = address_seen_by(step, lane, word)});
  return nullptr;
}

void give_up_spare_mbarriers(StepContext& step, const Lane& lane, SiteId site, const Bytes& target) {
  Block& owner = step.state.blocks[target.place];
  Region& region = *owner.shared.find(target.address.region);
  const std::int64_t end = target.address.offset + std::ssize(target.data);
  const std::int64_t first = target.address.offset - ((target.address.offset + region.skew) % model::kMbarrierBytes);
  for (std::int64_t offset = first; offset < end; offset += model::kMbarrierBytes) {
    const auto found = owner.mbarriers.find(target.address.at(offset).key());
    if (found == owner.mbarriers.end() || !std::exchange(found->second.is_spare, false)) continue;
    found->second.overwriter = {.thread = lane.thread.id, .site = site};
    const Bytes word = region.bytes_at(offset, model::kMbarrierBytes);
    word.change_flags(flag::undefined, flag::mbarrier);
    report_fault(step, lane,
                 {.violation = Violation::spare_mbarrier_overwritten,
                  .warning = true,
                  .site = site,
                  .address = address_seen_by(step, lane, word)});
  }
}

bool require_own_mbarrier(StepContext& step, const Lane& lane, const Bytes& word) {
  if (word.place == lane.thread.place) return true;
  halt(step, lane, {.violation = Violation::mbarrier_in_another_block, .address = address_seen_by(step, lane, word)});
  return false;
}

// Whatever their own scopes, operations on an mbarrier never race with one another.
void announce_mbarrier(StepContext& step, const Lane& lane, const Bytes& word, AccessKind kind) {
  Access access = access_of(step, lane, lane.thread.request.site, word, kind, Scope::cluster);
  access.is_of_mbarrier = true;
  if (step.state.machine.runs_warps) lane.warp().unmet |= lane.group;
  announce_access(step, lane, access, lane.thread.knowledge.clock);
}

void perform(StepContext& step, const Lane& lane, op::Mbarrier instruction) {
  if (!require_capability(step, lane, model::needs_sm90(instruction.op, lane.operands().value) ? 90 : 80)) return;
  const std::optional<Bytes> word = locate_mbarrier(step, lane, lane.operands().address);
  if (!word) return;
  const bool may_be_remote = model::may_be_remote(instruction.op) && !instruction.keeps_token;
  if (!may_be_remote && !require_own_mbarrier(step, lane, *word)) return;
  if (model::is_wait(instruction.op)) {
    test_mbarrier(step, lane, *word, instruction);
    return;
  }
  lane.thread.spin.reset();
  if (instruction.op == MbarrierOp::init) {
    init_mbarrier(step, lane, *word);
  } else if (instruction.op == MbarrierOp::inval) {
    inval_mbarrier(step, lane, *word);
  } else {
    update_mbarrier(step, lane, *word, instruction);
  }
}

bool set_counts(StepContext& step, const Bytes& word, MbarrierState& mbarrier, const model::Mbarrier& counts) {
  const bool completes = counts.phase != mbarrier.counts.phase;
  mbarrier.counts = counts;
  if (!completes) return false;
  mbarrier.completed = mbarrier.open;
  mbarrier.last_phase_tested = false;
  write_bytes(step, word, bytes_of(counts.phase & 1));
  return true;
}

}  // namespace gridlock::sim::engine
