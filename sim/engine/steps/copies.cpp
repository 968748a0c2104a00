#include "sim/engine/steps/copies.hpp"

#include <algorithm>
#include <utility>

#include "model/copy.hpp"
#include "sim/engine/steps/async_work.hpp"
#include "sim/engine/steps/copies_in_flight.hpp"
#include "sim/engine/steps/mbarriers.hpp"
#include "sim/engine/steps/plain_accesses.hpp"
#include "sim/engine/steps/repeated_copies.hpp"
#include "sim/engine/steps/threads.hpp"
#include "sim/engine/steps/warps.hpp"

namespace gridlock::sim::engine {
namespace {

using model::CopyKind;
using model::Violation;

model::CopyOperands facts_of(op::Copy instruction, const Operands& operands) {
  return {.kind = instruction.kind,
          .to_shared = operands.address.is_shared(),
          .from_shared = operands.source.is_shared(),
          .multicasts = instruction.multicasts,
          .reduces = instruction.reduces,
          .bytes = instruction.kind == CopyKind::store ? instruction.size : operands.value,
          .source_bytes = operands.extra};
}

Agent writing_agent(op::Copy instruction, const Operands& operands) {
  if (instruction.kind == CopyKind::element) return Agent::cp_async;
  if (instruction.kind == CopyKind::store) return Agent::async_store;
  return operands.address.is_shared() ? Agent::bulk_load : Agent::bulk_store_write;
}

std::vector<std::uint8_t> undefined_bytes(const WideTaint& taints, unsigned size) {
  std::vector<std::uint8_t> flags(size);
  for (unsigned index = 0; index < size; ++index) {
    if ((taints[index / 8].bits >> (8 * (index % 8)) & 0xff) != 0) flags[index] = flag::undefined;
  }
  return flags;
}

bool require_valid_copy(StepContext& step, const Lane& lane, op::Copy instruction) {
  const Operands& operands = lane.operands();
  const model::CopyOperands facts = facts_of(instruction, operands);
  if (const char* rule = model::broken_copy_rule(facts)) {
    halt(step, lane, {.violation = Violation::copy_operands_invalid, .value = operands.value, .text = rule});
    return false;
  }
  if (instruction.kind == CopyKind::store && step.state.cluster_shape(lane.block).size() == 1) {
    halt(step, lane, {.violation = Violation::async_store_without_cluster, .address = operands.address.local()});
    return false;
  }
  const unsigned alignment = model::alignment_of(facts);
  for (const Address address : {operands.address, model::reads_memory(facts) ? operands.source : operands.address}) {
    const Region* region = find_region(step, lane.block, address.local());
    if ((address.offset + (region != nullptr ? region->skew : 0)) % alignment == 0) continue;
    const char* rule = instruction.kind == CopyKind::bulk ? "a bulk copy's addresses must be multiples of 16"
                                                          : "its addresses must be multiples of its size";
    halt(step, lane, {.violation = Violation::copy_misaligned, .address = address, .value = alignment, .text = rule});
    return false;
  }
  return true;
}

/// Adds the lane's pieces. False if it has halted.
bool add_pieces(StepContext& step, const Lane& lane, op::Copy instruction, Address target, Copy& copy) {
  const Operands& operands = lane.operands();
  const SiteId site = lane.thread.request.site;
  const auto add = [&](std::optional<std::int64_t> from, std::int64_t to, std::uint64_t bytes) {
    if (bytes == 0) return true;
    const std::optional<Bytes> written =
        locate_data(step, lane, site, target.at(target.offset + to), bytes, 1, !instruction.reduces);
    if (!written) return false;
    if (target.is_shared()) copy.place = written->place;
    Copy::Piece& piece =
        copy.pieces.emplace_back(Copy::Piece{.target = written->address, .bytes = static_cast<std::uint32_t>(bytes)});
    if (!from) return true;
    const auto read = locate_data(step, lane, site, operands.source.at(operands.source.offset + *from), bytes, 1);
    if (!read) return false;
    if (read->address.is_shared()) copy.source_place = read->place;
    piece.source = read->address;
    return true;
  };
  switch (instruction.kind) {
    case CopyKind::element:
      return add(0, 0, operands.extra) &&
             add(std::nullopt, static_cast<std::int64_t>(operands.extra), operands.value - operands.extra);
    case CopyKind::bulk: return add(0, 0, operands.value);
    case CopyKind::store: return add(std::nullopt, 0, instruction.size);
    case CopyKind::tensor: break;
  }
  copy.fill = step.tile->fill;
  copy.convert = step.tile->convert;
  return std::ranges::all_of(
      step.tile->pieces, [&](const model::TilePiece& piece) { return add(piece.source, piece.target, piece.bytes); });
}

/// Tells the race check of the pieces from `first` on, and enters them in the lane's queues.
void announce_copy(StepContext& step, const Lane& lane, op::Copy instruction, const Copy& copy, std::size_t first) {
  const auto enqueue = [&](Agent agent) {
    groups_of(step, lane, agent).issued = step.state.now;
    return async_actor(step, agent, lane.thread.id);
  };
  const ActorId writer = is_queue(copy.agent) ? enqueue(copy.agent) : copy.actor;
  const ActorId reader = copy.agent == Agent::bulk_store_write ? enqueue(Agent::bulk_store_read) : writer;
  const std::span<const Copy::Piece> pieces = std::span(copy.pieces).subspan(first);
  const SiteId site = lane.thread.request.site;
  const Clock& clock = lane.thread.knowledge.clock;

  step.read_ranges.clear();
  step.written_ranges.clear();
  for (const Copy::Piece& piece : pieces) {
    if (piece.source) step.read_ranges.push_back({.start = *piece.source, .bytes = piece.bytes});
    step.written_ranges.push_back({.start = piece.target, .bytes = piece.bytes});
  }
  std::optional<bool> keeps;
  const std::function<bool()> keeps_value = [&] {
    if (!keeps) keeps = is_queue(copy.agent) && keeps_values(step, copy, first);
    return *keeps;
  };
  const AsyncWork work{.site = site,
                       .reads = {.actor = reader, .place = copy.source_place, .ranges = step.read_ranges},
                       .writes = {{.actor = writer, .place = copy.place, .ranges = step.written_ranges}},
                       .reduced_element_size = instruction.reduces ? model::size_of(instruction.type) : 0,
                       .keeps_value = &keeps_value};
  announce_async_work(step, lane, work, clock);
  if (!step.logs) return;
  const unsigned block = step.state.blocks[copy.place].index;
  log_event(
      step, lane,
      {.result = copy.number, .copy = {{.number = copy.number, .reader = reader, .writer = writer, .block = block}}});
}

// PTX ISA, "cp.async.bulk.wait_group": the map is in use until the copy has read it, which may be as late as its data.
void announce_use_of_map(StepContext& step, const Lane& lane, Copy& copy) {
  if (!step.tensor_map) return;
  const auto map = *step.tensor_map;
  groups_of(step, lane, Agent::map_read).issued = step.state.now;
  const ActorId reader = async_actor(step, Agent::map_read, lane.thread.id);
  if (copy.barrier) copy.completion.seen = with_own_past(std::move(copy.completion.seen), reader, step.state.now);
  step.observer.on_async_access({.thread = lane.thread.id,
                                 .tick = step.state.now,
                                 .site = lane.thread.request.site,
                                 .copy = reader,
                                 .address = map.start,
                                 .size = map.bytes},
                                lane.thread.knowledge.clock);
}

ActorId take_copy_actor(StepContext& step, Block& block, Address barrier, Agent agent) {
  constexpr unsigned kActorsPerBlock = 1U << kThreadBits;
  constexpr unsigned kKeptForOtherBarriers = kActorsPerBlock / 4;
  CopyActors& actors = block.async.copy_actors[{barrier.key(), agent}];
  unsigned& made = block.async.copy_actors_made;
  if (actors.idle.empty() && actors.has_any && made >= kActorsPerBlock - kKeptForOtherBarriers) {
    complete_copy(step, *std::ranges::find_if(block.copies, [&](Slot slot) {
                    return step.state.copy_at(slot).barrier == barrier && step.state.copy_at(slot).agent == agent;
                  }));
  }
  if (!actors.idle.empty()) {
    const ActorId actor = actors.idle.back();
    actors.idle.pop_back();
    return actor;
  }
  if (made == kActorsPerBlock) throw InputError("copies complete on too many mbarriers of one block");
  actors.has_any = true;
  return async_actor(step, agent, actor_of({.block = block.index, .thread = made++}));
}

/// Makes the copy complete on an mbarrier. False if the lane has halted.
bool attach_to_mbarrier(StepContext& step, const Lane& lane, Address barrier, Copy& copy) {
  const std::optional<Bytes> word = locate_mbarrier(step, lane, barrier);
  if (!word || live_mbarrier(step, lane, *word, AccessKind::read) == nullptr) return false;
  if (!copy.pieces.empty() && word->place != copy.place) {
    halt(step, lane,
         {.violation = Violation::copy_operands_invalid,
          .value = lane.operands().value,
          .text = "its mbarrier must be in the same block as its target"});
    return false;
  }
  announce_mbarrier(step, lane, *word, AccessKind::read);
  copy.barrier = word->address;
  copy.place = word->place;
  lane.block.synchronizes = true;
  return true;
}

bool issue_tracked_copy(StepContext& step, const Lane& lane, op::Copy instruction, Address target, Address barrier) {
  const Operands& operands = lane.operands();
  Copy copy = new_copy(step, lane, writing_agent(instruction, operands));
  if (!add_pieces(step, lane, instruction, target, copy) || !attach_to_mbarrier(step, lane, barrier, copy))
    return false;
  if (instruction.kind == CopyKind::bulk && operands.source.is_shared() && copy.place == copy.source_place &&
      !copy.pieces.empty()) {
    report_fault(step, lane, {.violation = Violation::copy_to_own_block, .warning = true, .address = target});
  }
  copy.actor = take_copy_actor(step, step.state.blocks[copy.place], barrier.local(), copy.agent);
  copy.bytes_to_complete = static_cast<std::uint32_t>(operands.value);
  if (instruction.kind == CopyKind::store) {
    const std::array value{operands.value, operands.extra};
    const auto bytes = std::as_bytes(std::span(value)).first(instruction.size);
    copy.data.assign(bytes.begin(), bytes.end());
    copy.undefined = undefined_bytes(take_taints(lane), instruction.size);
    copy.has_read = true;
    copy.bytes_to_complete = instruction.size;
  }
  copy.completion = HappensBefore::completion_of(lane.thread.knowledge, lane.thread.id, copy.actor, step.state.now);
  announce_use_of_map(step, lane, copy);
  announce_copy(step, lane, instruction, copy, 0);
  launch_copy(step, std::move(copy));
  return true;
}

bool issue_copy_into_cluster(StepContext& step, const Lane& lane, op::Copy instruction) {
  const Operands& operands = lane.operands();
  if (!instruction.multicasts) return issue_tracked_copy(step, lane, instruction, operands.address, operands.barrier);
  if (operands.extra == 0 || operands.extra >> step.state.cluster_shape(lane.block).size() != 0) {
    halt(step, lane, {.violation = Violation::copy_mask_invalid, .value = operands.extra});
    return false;
  }
  bool goes_on = true;
  model::for_each_lane(static_cast<model::LaneMask>(operands.extra), [&](unsigned rank) {
    goes_on = goes_on && issue_tracked_copy(step, lane, instruction, operands.address.in_peer(rank),
                                            operands.barrier.in_peer(rank));
  });
  return goes_on;
}

}  // namespace

Copy new_copy(StepContext& step, const Lane& lane, Agent agent) {
  return {.number = step.state.copies_issued++,
          .request = lane.thread.request,
          .issuer = lane.thread.id,
          .lanes = lane.group,
          .tick = step.state.now,
          .agent = agent,
          .place = lane.thread.place,
          .source_place = lane.thread.place};
}

void perform(StepContext& step, const Lane& lane, op::Copy instruction) {
  if (!require_capability(step, lane, instruction.kind == CopyKind::element ? 80 : 90)) return;
  // Lanes that copy together complete together, which saves most of the steps.
  std::optional<Copy> queued;
  model::LaneMask issued = 0;
  model::for_each_lane(lane.group, [&](unsigned index) {
    const Lane each = step.lane_at(lane.slot_of_lane(index));
    if (!require_valid_copy(step, each, instruction)) return;
    const Agent agent = writing_agent(instruction, each.operands());
    if (is_queue(agent)) {
      if (!queued) queued = new_copy(step, each, agent);
      const std::size_t first = queued->pieces.size();
      if (!add_pieces(step, each, instruction, each.operands().address, *queued)) return queued->pieces.resize(first);
      queued->lanes |= each.group;
      announce_use_of_map(step, each, *queued);
      announce_copy(step, each, instruction, *queued, first);
    } else if (!issue_copy_into_cluster(step, each, instruction)) {
      return;
    }
    each.thread.spin.reset();
    issued |= each.group;
  });
  step.tensor_map.reset();
  if (queued) launch_copy(step, std::move(*queued));
  if (instruction.kind != CopyKind::bulk) go_on(step, lane.warp(), lane.slot_of_lane(0), issued);
}

// It publishes the thread's earlier `cp.async` copies, and not its ordinary stores.
void perform(StepContext& step, const Lane& lane, op::ArriveAfterCopies instruction) {
  Copy arrival = new_copy(step, lane, Agent::cp_async);
  const std::optional<Bytes> found = locate_mbarrier(step, lane, lane.operands().address);
  if (!found || !attach_to_mbarrier(step, lane, lane.operands().address, arrival)) return;
  const Bytes& word = *found;
  if (!require_own_mbarrier(step, lane, word)) return;
  model::Mbarrier& counts = lane.block.mbarriers.at(word.address.key()).counts;
  if (instruction.increments) {
    const model::Result<model::Mbarrier> raised = model::await_one_more(counts);
    if (!raised.ok()) {
      return halt(step, lane,
                  {.violation = raised.violation(), .address = word.address, .value = 1, .mbarrier = counts});
    }
    counts = raised.value();
  }
  arrival.actor = async_actor(step, Agent::cp_async, lane.thread.id);
  arrival.completion =
      HappensBefore::completion_of(lane.thread.knowledge, lane.thread.id, arrival.actor, step.state.now);
  if (step.logs) {
    const Event::CopyName name{
        .number = arrival.number, .reader = arrival.actor, .writer = arrival.actor, .block = lane.block.index};
    log_event(step, lane, {.result = arrival.number, .mbarrier = counts, .copy = name});
  }
  launch_copy(step, std::move(arrival));
  lane.thread.spin.reset();
}

}  // namespace gridlock::sim::engine
