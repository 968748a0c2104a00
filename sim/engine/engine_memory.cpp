// Loads, stores, atomics and fences.
#include <algorithm>
#include <cstring>

#include "model/atomic.hpp"
#include "sim/engine/engine.hpp"

namespace gridlock::sim {

using model::Violation;

// A block's shared variables come into being when it first touches them.
Region* Engine::find_region(Block& block, Address address) {
  AddressSpace& space = space_of(block, address);
  Region* region = space.find(address.region);
  if (region != nullptr || !address.is_shared()) return region;
  std::size_t bytes = state_.machine.dynamic_shared_bytes;
  if (address.region != kDynamicShared) {
    const std::optional<Variable> variable = front_end_.shared_variable(address.region);
    if (!variable) return nullptr;
    bytes = variable->bytes;
    block.static_shared_bytes += bytes;
    state_.most_static_shared_bytes = std::max(state_.most_static_shared_bytes, block.static_shared_bytes);
  }
  return &space.add(address.region, std::vector<std::byte>(bytes), false);
}

std::optional<Bytes> Engine::locate(const Lane& lane, SiteId site, Address address, std::size_t size,
                                    std::size_t alignment) {
  const auto refuse = [&](Violation violation, std::size_t value) {
    halt(lane, {.violation = violation, .site = site, .address = address, .value = value});
    return std::nullopt;
  };
  Region* region = find_region(lane.block, address);
  if (region == nullptr) return refuse(Violation::null_pointer, size);
  const auto offset = static_cast<std::size_t>(address.offset);
  if (size > region->bytes.size() || offset > region->bytes.size() - size)
    return refuse(Violation::out_of_bounds, size);
  if ((offset & (alignment - 1)) != 0) return refuse(Violation::misaligned, alignment);
  return Bytes{.address = address,
               .data = std::span(region->bytes).subspan(offset, size),
               .flags = std::span(region->flags).subspan(offset, size)};
}

std::optional<Bytes> Engine::locate_data(const Lane& lane, SiteId site, Address address, std::size_t size,
                                         std::size_t alignment) {
  const std::optional<Bytes> bytes = locate(lane, site, address, size, alignment);
  if (!bytes || lane.block.mbarriers.empty() || (bytes->any_flags() & flag::mbarrier) == 0) return bytes;
  halt(lane, {.violation = Violation::mbarrier_ordinary_access, .site = site, .address = address});
  return std::nullopt;
}

void Engine::announce(const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind,
                      std::optional<model::Scope> scope) {
  const Access access{.thread = lane.thread.id,
                      .tick = state_.now,
                      .site = site,
                      .kind = kind,
                      .scope = scope,
                      .address = bytes.address,
                      .size = static_cast<std::uint32_t>(bytes.data.size()),
                      .place = lane.thread.place};
  observer_.on_access(access, lane.thread.knowledge.clock);
}

void Engine::count_plain_access(const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind) {
  ++state_.plain_accesses;
  if (!logs_) return;
  const std::uint64_t value = bytes.data.size() <= sizeof(value) ? bytes.value() : 0;
  observer_.on_event({.stage = Event::Stage::accessed,
                      .thread = lane.thread.id,
                      .tick = state_.now,
                      .request = {.site = site, .operands = {.address = bytes.address, .extra = bytes.data.size()}},
                      .result = value,
                      .stored = kind == AccessKind::write ? std::optional(value) : std::nullopt});
}

bool Engine::require_defined(const Lane& lane, SiteId site, const Bytes& bytes) {
  if ((bytes.any_flags() & flag::undefined) == 0) return true;
  halt(lane, {.violation = Violation::uninitialised_read, .site = site, .address = bytes.address});
  return false;
}

bool Engine::write(Block& block, const Bytes& target, std::span<const std::byte> data) {
  const bool changed = space_of(block, target.address).write(target, data, woken_);
  for (const Slot slot : woken_) {
    if (state_.threads[slot].status == Status::parked) set_status(slot, Status::runnable);
  }
  woken_.clear();
  return changed;
}

bool Engine::load(Slot slot, SiteId site, Address address, std::span<std::byte> value, std::size_t alignment) {
  const Lane lane = lane_at(slot);
  const std::optional<Bytes> source = locate_data(lane, site, address, value.size(), alignment);
  if (!source) return false;
  announce(lane, site, *source, AccessKind::read, std::nullopt);
  if (!require_defined(lane, site, *source)) return false;
  std::memcpy(value.data(), source->data.data(), value.size());
  note_reading(lane, *source);
  count_plain_access(lane, site, *source, AccessKind::read);
  return true;
}

bool Engine::store(Slot slot, SiteId site, Address address, std::span<const std::byte> value, std::size_t alignment) {
  const Lane lane = lane_at(slot);
  const std::optional<Bytes> target = locate_data(lane, site, address, value.size(), alignment);
  if (!target) return false;
  announce(lane, site, *target, AccessKind::write, std::nullopt);
  space_of(lane.block, address).end_publications(*target);
  if (write(lane.block, *target, value)) {
    lane.thread.spin.reset();
  } else {
    note_reading(lane, *target);
  }
  count_plain_access(lane, site, *target, AccessKind::write);
  return true;
}

StrongAccess Engine::strong_access(const Lane& lane, const Bytes& bytes, model::Order order, model::Scope scope) const {
  return {.thread = lane.thread.id,
          .tick = state_.now,
          .location = bytes.address.key(),
          .size = static_cast<std::uint8_t>(bytes.data.size()),
          .order = order,
          .scope = scope};
}

bool Engine::write_strongly(const Lane& lane, const Bytes& target, const StrongAccess& access, AccessKind kind,
                            std::uint64_t value) {
  announce(lane, lane.thread.request.site, target, kind, access.scope);
  AddressSpace& space = space_of(lane.block, target.address);
  Publications* publications = space.find_publications(target);
  if (publications == nullptr) {
    space.end_publications(target);
    if (HappensBefore::may_publish(lane.thread.knowledge, access.order))
      publications = &space.make_publications(target);
  }
  if (publications != nullptr) {
    state_.happens_before.write(lane.thread.knowledge, access, kind == AccessKind::update, *publications);
  }
  const bool changed = write(lane.block, target, std::as_bytes(std::span(&value, 1)).first(target.data.size()));
  if (changed) lane.thread.spin.reset();
  return changed;
}

void Engine::perform(const Lane& lane, op::Load instruction) {
  if (!model::is_valid_for_load(instruction.order)) return halt(lane, {.violation = Violation::invalid_memory_order});
  const SiteId site = lane.thread.request.site;
  const std::optional<Bytes> source =
      locate_data(lane, site, lane.operands().address, instruction.size, instruction.size);
  if (!source) return;
  state_.happens_before.read(lane.thread.knowledge, strong_access(lane, *source, instruction.order, instruction.scope),
                             space_of(lane.block, source->address).find_publications(*source));
  announce(lane, site, *source, AccessKind::read, instruction.scope);
  if (!require_defined(lane, site, *source)) return;
  lane.thread.result = source->value();
  polled(lane, *source);
  if (logs_) log(lane, {.result = lane.thread.result});
}

void Engine::perform(const Lane& lane, op::Store instruction) {
  if (!model::is_valid_for_store(instruction.order)) return halt(lane, {.violation = Violation::invalid_memory_order});
  const std::optional<Bytes> target =
      locate_data(lane, lane.thread.request.site, lane.operands().address, instruction.size, instruction.size);
  if (!target) return;
  const StrongAccess access = strong_access(lane, *target, instruction.order, instruction.scope);
  if (!write_strongly(lane, *target, access, AccessKind::write, lane.operands().value)) polled(lane, *target);
  if (logs_) log(lane, {.stored = lane.operands().value});
}

void Engine::perform(const Lane& lane, op::Atomic instruction) {
  const SiteId site = lane.thread.request.site;
  const unsigned size = model::size_of(instruction.type);
  const std::optional<Bytes> target = locate_data(lane, site, lane.operands().address, size, size);
  if (!target) return;
  if ((target->any_flags() & flag::undefined) != 0) {
    if (instruction.op != model::AtomicOp::exchange) {
      announce(lane, site, *target, AccessKind::read, instruction.scope);
      require_defined(lane, site, *target);
      return;
    }
    // An exchange is a common way to initialise. Whether its result is used cannot be seen from here.
    report(lane, {.violation = Violation::exchange_of_uninitialised, .warning = true, .address = target->address});
  }
  const std::uint64_t old = target->value();
  const std::optional<std::uint64_t> stored = model::updated_value(update_of(instruction, lane.operands()), old);
  const StrongAccess access = strong_access(lane, *target, instruction.order, instruction.scope);
  state_.happens_before.read(lane.thread.knowledge, access,
                             space_of(lane.block, target->address).find_publications(*target));
  if (!stored) announce(lane, site, *target, AccessKind::read, instruction.scope);
  const bool changed = stored && write_strongly(lane, *target, access, AccessKind::update, *stored);
  lane.thread.result = old;
  if (!changed) polled(lane, *target);
  if (logs_) log(lane, {.result = old, .stored = stored});
}

void Engine::perform(const Lane& lane, op::Fence instruction) {
  state_.happens_before.fence(lane.thread.knowledge, lane.thread.id, state_.now, instruction.order, instruction.scope);
  if (logs_) log(lane, {});
}

void Engine::perform(const Lane& lane, op::ProxyFence /*instruction*/) {
  if (!require_sm90(lane)) return;
  HappensBefore::proxy_fence(lane.thread.knowledge, lane.thread.id, state_.now);
  if (logs_) log(lane, {});
  lane.thread.request.instruction = op::Continue{};
}

}  // namespace gridlock::sim
