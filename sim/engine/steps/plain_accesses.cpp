#include "sim/engine/steps/plain_accesses.hpp"

#include <algorithm>
#include <cstring>

#include "sim/engine/steps/clusters.hpp"
#include "sim/engine/steps/late_accesses.hpp"
#include "sim/engine/steps/mbarriers.hpp"
#include "sim/engine/steps/spins.hpp"
#include "sim/engine/steps/threads.hpp"
#include "sim/engine/steps/warps.hpp"

namespace gridlock::sim::engine {
namespace {

using model::Violation;

bool fits(Address address, std::size_t size, std::size_t bytes) {
  return size <= bytes && static_cast<std::size_t>(address.offset) <= bytes - size;
}

/// Whether a plain access is out of bounds, and the user has set that fault aside.
bool skips_overrun(StepContext& step, const Lane& lane, SiteId site, Address address, std::size_t size) {
  const Region* region = address.names_peer() ? nullptr : find_region(step, lane.block, address.local());
  if (region == nullptr || region->is_freed || fits(address, size, region->declared_bytes())) return false;
  const Fault fault{
      .violation = Violation::out_of_bounds, .site = site, .address = address, .value = size, .can_be_skipped = true};
  report_fault(step, lane, fault);
  return step.observer.has_set_aside(fault);
}

}  // namespace

// A block's shared variables come into being when it first touches them.
Region* find_region(StepContext& step, Block& block, Address address) {
  AddressSpace& space = address.is_shared() ? block.shared : step.state.global;
  Region* region = space.find(address.region);
  if (region != nullptr || !address.is_shared()) return region;
  std::size_t bytes = step.state.grids[block.grid].launch.shared_bytes;
  bool starts_defined = false;
  std::uint8_t skew = 0;
  if (address.region != kDynamicShared) {
    const std::optional<Variable> variable = step.front_end.shared_variable(address.region);
    if (!variable) return nullptr;
    bytes = variable->bytes;
    starts_defined = variable->is_reserved;
    skew = variable->skew;
    block.static_shared_bytes += bytes;
    std::uint64_t& most = step.state.grids[block.grid].most_static_shared_bytes;
    most = std::max(most, block.static_shared_bytes);
  }
  region = &space.add(address.region, std::vector<std::byte>(bytes), starts_defined);
  region->place = block.place;
  region->skew = skew;
  if (step.state.machine.runs_warps) region->pad_to_whole_words();
  return region;
}

bool is_the_hosts(StepContext& step, const Bytes& bytes) {
  return !bytes.address.is_shared() && step.state.global.find(bytes.address.region)->host_bytes != nullptr;
}

std::optional<Bytes> locate(StepContext& step, const Lane& lane, SiteId site, Address address, std::size_t size,
                            std::size_t alignment, Extent extent) {
  const auto refuse = [&](Violation violation, std::size_t value) {
    halt(step, lane, {.violation = violation, .site = site, .address = address, .value = value});
    return std::nullopt;
  };
  Block* const owner = address.names_peer() ? find_peer(step, lane, site, address) : &lane.block;
  if (owner == nullptr) return std::nullopt;
  Region* region = find_region(step, *owner, address.local());
  if (region == nullptr) return refuse(Violation::null_pointer, size);
  const auto offset = static_cast<std::size_t>(address.offset);
  const std::size_t bytes = extent == Extent::declared ? region->declared_bytes() : region->flags.size();
  if (!fits(address, size, bytes)) {
    return refuse(region->is_freed ? Violation::use_after_free : Violation::out_of_bounds, size);
  }
  if (region->barred_devices != 0 && region->is_barred_to(step.state.grids[lane.block.grid].device)) {
    return refuse(Violation::no_peer_access, step.state.grids[lane.block.grid].device);
  }
  if (((offset + region->skew) & (alignment - 1)) != 0) return refuse(Violation::misaligned, alignment);
  region->notice_host_writes(offset, size);
  const Bytes found = region->bytes_at(offset, size);
  if (!step.state.late_accesses.empty()) finish_late_accesses_to(step, lane, found);
  return found;
}

std::optional<Bytes> locate_data(StepContext& step, const Lane& lane, SiteId site, Address address, std::size_t size,
                                 std::size_t alignment, bool overwrites) {
  const std::optional<Bytes> bytes = locate(step, lane, site, address, size, alignment);
  if (!bytes || (lane.block.mbarriers.empty() && !address.names_peer()) || (bytes->any_flags() & flag::mbarrier) == 0) {
    return bytes;
  }
  if (overwrites) give_up_spare_mbarriers(step, lane, site, *bytes);
  if ((bytes->any_flags() & flag::mbarrier) == 0) return bytes;
  halt(step, lane, {.violation = Violation::mbarrier_ordinary_access, .site = site, .address = address});
  return std::nullopt;
}

Access access_of(const StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind,
                 std::optional<model::Scope> scope) {
  const Block& owner = bytes.address.is_shared() ? step.state.blocks[bytes.place] : lane.block;
  return {.thread = lane.thread.id,
          .tick = step.state.now,
          .site = site,
          .kind = kind,
          .scope = scope,
          .address = bytes.address,
          .size = static_cast<std::uint32_t>(bytes.data.size()),
          .place = owner.place,
          .block = owner.index,
          .source = step.history_access.source,
          .heard = &lane.block.heard,
          .shuffled = &lane.warp().shuffled};
}

void announce_access(StepContext& step, const Lane& lane, const Access& access, const Clock& clock) {
  if (access.place != lane.thread.place) note_pending_use(step.state.blocks[access.place], access);
  step.observer.on_access(access, clock);
}

void announce_plain(StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind,
                    bool keeps_value) {
  Access access = access_of(step, lane, site, bytes, kind, std::nullopt);
  access.keeps_value = keeps_value;
  announce_access(step, lane, access, lane.thread.knowledge.clock);
}

void count_plain_access(StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind) {
  ++step.state.plain_accesses;
  if (step.logs && step.observer.wants_accesses_at(site)) log_access(step, lane, site, bytes, kind);
}

void log_access(StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes, AccessKind kind) {
  const std::uint64_t value = bytes.data.size() <= sizeof(value) ? bytes.value() : 0;
  step.observer.on_event(
      {.stage = Event::Stage::accessed,
       .thread = lane.thread.id,
       .tick = step.state.now,
       .request = {.site = site,
                   .operands = {.address = address_seen_by(step, lane, bytes), .extra = bytes.data.size()}},
       .result = value,
       .stored = kind == AccessKind::write ? std::optional(value) : std::nullopt});
}

// What the host can reach counts as defined, since its own writes cannot be seen.
void mark_undefined(StepContext& step, const Bytes& bytes, const Taint& taint) {
  if (!taint || is_the_hosts(step, bytes)) return;
  space_of(step, bytes).undefined.write(bytes, taint);
}

bool require_defined(StepContext& step, const Lane& lane, SiteId site, const Bytes& bytes) {
  if ((bytes.any_flags() & flag::undefined) == 0) return true;
  halt(step, lane,
       {.violation = Violation::uninitialised_read, .site = site, .address = address_seen_by(step, lane, bytes)});
  return false;
}

bool write_bytes(StepContext& step, const Bytes& target, std::span<const std::byte> data) {
  const bool changed = space_of(step, target).write(target, data, step.woken);
  for (const Slot slot : step.woken) {
    if (step.state.threads[slot].status == Status::parked) set_status(step, slot, Status::runnable);
  }
  step.woken.clear();
  if (changed) step.state.last_progress = step.state.steps;
  return changed;
}

bool load_plainly(StepContext& step, Slot slot, SiteId site, Address address, std::span<std::byte> value,
                  std::size_t alignment, std::span<Taint> taints) {
  const Lane lane = caught_up_lane_at(step, slot);
  if (step.state.machine.may_skip_overruns && skips_overrun(step, lane, site, address, value.size())) {
    std::ranges::fill(value, std::byte{});
    return true;
  }
  const std::optional<Bytes> source = locate_data(step, lane, site, address, value.size(), alignment);
  if (!source) return false;
  announce_plain(step, lane, site, *source, AccessKind::read);
  if (taints.empty() && !require_defined(step, lane, site, *source)) return false;
  for (std::size_t index = 0; index < taints.size(); ++index) {
    taints[index] = space_of(step, *source).undefined.read(source->eight_bytes(index), site);
  }
  std::memcpy(value.data(), source->data.data(), value.size());
  note_reading(step, lane, *source);
  count_plain_access(step, lane, site, *source, AccessKind::read);
  return true;
}

bool store_plainly(StepContext& step, Slot slot, SiteId site, Address address, std::span<const std::byte> value,
                   std::size_t alignment, std::span<const Taint> taints) {
  const Lane lane = caught_up_lane_at(step, slot);
  if (step.state.machine.may_skip_overruns && skips_overrun(step, lane, site, address, value.size())) return true;
  const std::optional<Bytes> target =
      locate_data(step, lane, site, address, value.size(), alignment, /*overwrites=*/true);
  if (!target) return false;
  // The idioms are those of CUDA's libraries. A C++ kernel is the user's own, so it must follow the rules strictly.
  announce_plain(step, lane, site, *target, AccessKind::write, step.state.machine.runs_warps && target->holds(value));
  space_of(step, *target).end_strong_stores(*target);
  if (write_bytes(step, *target, value)) {
    lane.thread.spin.reset();
  } else {
    note_reading(step, lane, *target);
  }
  for (std::size_t index = 0; index < taints.size(); ++index) {
    mark_undefined(step, target->eight_bytes(index), taints[index]);
  }
  count_plain_access(step, lane, site, *target, AccessKind::write);
  return true;
}

AddressSpace& space_of(StepContext& step, const Bytes& bytes) {
  return bytes.address.is_shared() ? step.state.blocks[bytes.place].shared : step.state.global;
}

}  // namespace gridlock::sim::engine
