#include "sim/device/host_accesses.hpp"

#include <algorithm>

#include "sim/device/device_context.hpp"

namespace gridlock::sim {
namespace {

ByteRange hull_of(const work::Rows& rows) {
  return {rows.base, rows.base + ((std::max<std::uint64_t>(rows.rows, 1) - 1) * rows.pitch) + rows.bytes};
}

/// Calls `visit` with what the work touches, if that is known before it runs.
template <class Visit>
void for_each_footprint(const Work& work, const DeviceMemory& memory, Visit visit) {
  const auto visit_allocation = [&](Pointer base) {
    if (const std::optional<Address> address = memory.address_of(base))
      visit({base, base + memory.at(address->region).bytes});
  };
  if (const auto* copy = std::get_if<work::Copy>(&work)) {
    visit(hull_of({copy->target, copy->bytes, copy->rows, copy->target_pitch}));
    if (copy->staged.empty()) visit(hull_of({copy->source, copy->bytes, copy->rows, copy->source_pitch}));
  } else if (const auto* fill = std::get_if<work::Fill>(&work)) {
    visit(hull_of({fill->target, fill->bytes, fill->rows, fill->pitch}));
  } else if (const auto* computation = std::get_if<work::Computation>(&work)) {
    std::ranges::for_each(computation->reads, visit, hull_of);
    std::ranges::for_each(computation->writes, visit, hull_of);
  } else if (const auto* free = std::get_if<work::Free>(&work)) {
    visit_allocation(free->base);
  } else if (const auto* discard = std::get_if<work::Discard>(&work)) {
    visit_allocation(discard->base);
  }
}

}  // namespace

ActorId HostAccesses::number_of_caller() {
  HostActor& actor = device_.host.caller();
  if (actor.number != kNoActor) return actor.number;
  if (device_.state().grids.empty()) device_.supervisor.on_epoch_start();
  const unsigned grid = device_.add_grid({.device = kHostDevice, .started = 1}, {.call = actor.origin});
  device_.host.note_knowledge();
  return actor.number = actor_of({.block = device_.state().grids[grid].first_block});
}

// The engine's rules of release and acquire decide what passes, as if a thread with this actor's clock made the access.
void HostAccesses::synchronize(const HostAccess& access, const Access& announced, model::Order order) {
  State& state = device_.state();
  HostActor& actor = device_.host.caller();
  const Bytes bytes = state.global.bytes_at(announced.address, announced.size);
  StrongAccess strong{.thread = announced.thread,
                      .tick = announced.tick,
                      .location = announced.address.key(),
                      .size = static_cast<std::uint8_t>(announced.size),
                      .order = model::Order::acquire,
                      .scope = model::Scope::system};
  Knowledge knowledge;
  const auto acquire = [&] {
    state.happens_before.read(knowledge, strong, state.global.find_publications(bytes));
    actor.acquire(knowledge.clock, order);
  };
  // A load of data that acquired first would follow the very store with which it races.
  const model::Role role = access.usage.role();
  if (access.kind != AccessKind::write && role == model::Role::flag) acquire();
  device_.epoch->run.checker.on_access(announced, actor.clock);
  if (role == model::Role::unclear_load) acquire();
  if (access.kind == AccessKind::read) return;
  state.global.end_histories(bytes);
  if (state.global.find_publications(bytes) == nullptr) state.global.end_publications(bytes);
  strong.order = model::Order::relaxed;
  // The clock holds the actor's own past, and no access is as early as tick 1.
  knowledge.last_release_fence.fill({.clock = actor.released_by(order), .tick = 1});
  state.happens_before.write(knowledge, strong, access.kind == AccessKind::update,
                             state.global.make_publications(bytes));
}

void HostAccesses::check(const HostAccess& access) {
  constexpr std::uint64_t kWorkOfAnAccess = 100;
  const std::optional<Address> address = device_.memory.address_of(access.bytes.first);
  if (!address || device_.memory.at(address->region).freed_by) return;
  if (device_.state().machine.lanes_alone) refuse_search("a kernel that synchronizes while the host uses its memory");
  const ActorId number = number_of_caller();
  State& state = device_.state();
  Epoch& epoch = *device_.epoch;
  HostActor& actor = device_.host.caller();
  actor.last_access = state.now += 2;
  std::erase_if(epoch.tips, [&](const Epoch::Tip& tip) { return tip.actor == number; });
  epoch.tips.push_back({.actor = number, .end = state.now});
  device_.work += kWorkOfAnAccess + (access.bytes.size() / kLineBytes);

  Access announced{.thread = number, .tick = state.now, .site = access.site, .kind = access.kind, .address = *address};
  if (access.order) {
    announced.scope = model::Scope::system;
    announced.size = static_cast<std::uint32_t>(access.bytes.size());
    announced.usage = access.usage;
    synchronize(access, announced, *access.order);
  } else {
    if (announced.kind == AccessKind::update) announced.kind = AccessKind::write;
    epoch.run.checker.on_transfer(announced, access.bytes.size(), actor.clock);
    if (access.kind != AccessKind::read)
      state.global.end_strong_stores(state.global.bytes_at(*address, access.bytes.size()));
  }
  if (access.order && access.usage.role() == model::Role::flag) device_.cover.add(kFlagOfHost);
  if (access.kind != AccessKind::read) {
    state.last_progress = state.steps;
    epoch.driver->note_new_blocks();
  }
  if (epoch.run.checker.failed() && device_.fails_fast()) throw RunEnds{Ending::cut_short};
}

SiteId HostAccesses::add_site(const HostCall& place) {
  return device_.surroundings.tables.sites.of_host_call(place.locate);
}

bool HostAccesses::is_quiet() const {
  return !has_unfinished_work() && device_.host.has_at_most_one_running() &&
         std::ranges::all_of(device_.epoch->tips,
                             [this](const Epoch::Tip& tip) { return device_.is_known_to_host(tip); });
}

Leave HostAccesses::leave_after_finished_work(ByteRange bytes) const {
  const std::optional<Address> address = device_.memory.address_of(bytes.first);
  if (!address) return Leave::write;
  const HostActor& actor = device_.host.caller();
  const Unfollowed found = device_.epoch->run.checker.global_shadow().unfollowed_in(
      {.start = *address, .bytes = static_cast<std::uint32_t>(bytes.size())}, actor.clock.seen, actor.number);
  if (found == Unfollowed::nothing) return Leave::write;
  return found == Unfollowed::read ? Leave::read : Leave::nothing;
}

std::optional<ByteRange> HostAccesses::clear_of_transfers(ByteRange bytes, ByteRange bounds) const {
  bool is_touched = false;
  for (const WorkId id : device_.queue.unfinished()) {
    for_each_footprint(device_.queue.at(id).work, device_.memory, [&](ByteRange touched) {
      is_touched |= touched.overlaps(bytes);
      if (touched.end <= bytes.first) bounds.first = std::max(bounds.first, touched.end);
      if (touched.first >= bytes.end) bounds.end = std::min(bounds.end, touched.first);
    });
    if (is_touched) return std::nullopt;
  }
  return bounds;
}

bool HostAccesses::has_unfinished_code() const {
  return std::ranges::any_of(device_.queue.unfinished(), [this](WorkId id) {
    const Work& work = device_.queue.at(id).work;
    const auto* computation = std::get_if<work::Computation>(&work);
    return std::holds_alternative<work::Kernel>(work) || std::holds_alternative<work::HostFunction>(work) ||
           (computation != nullptr && computation->rest);
  });
}

std::size_t HostAccesses::unfinished_work() const {
  return device_.queue.unfinished().size();
}

bool HostAccesses::has_running_kernel() const {
  return !device_.epoch->running.empty();
}

}  // namespace gridlock::sim
