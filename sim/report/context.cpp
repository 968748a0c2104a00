// Names for threads, memory and lines.
#include "sim/report/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "sim/report/languages.hpp"

namespace gridlock::sim {
namespace {

std::string rank_and_index(unsigned rank, Dim3 shape) {
  if (shape.y == 1 && shape.z == 1) return std::to_string(rank);
  const Dim3 index = model::index_of_rank(shape, rank);
  return fmt::format("{} ({},{},{})", rank, index.x, index.y, index.z);
}

std::vector<unsigned> distinct(std::span<const ActorId> actors, unsigned (*part)(ActorId)) {
  std::vector<unsigned> values(actors.size());
  std::ranges::transform(actors, values.begin(), part);
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::string with_caller(const Location& line, const Location& caller) {
  if (caller == line) return short_form(line);
  return fmt::format("{} (called from {})", short_form(line),
                     caller.file == line.file ? fmt::format("line {}", caller.line) : short_form(caller));
}

}  // namespace

const Thread* Context::live_thread(ActorId actor) const {
  const std::optional<Slot> slot = run.state.slot_of(thread_of(actor));
  return slot && run.state.threads[*slot].status != Status::exited ? &run.state.threads[*slot] : nullptr;
}

std::string Context::line(SiteId site) const {
  return short_form(location(site));
}

Location Context::call_location(SiteId site) const {
  const CallStack lines = own_lines(legend.stack(site));
  return lines[lines.size() > 1 && !is_in_system_header(lines[0]) ? 1 : 0];
}

std::string Context::call(SiteId site) const {
  return with_caller(location(site), call_location(site));
}

std::string Context::call_beside(SiteId site, SiteId other) const {
  const CallStack all = own_lines(legend.stack(site));
  CallStack lines = all;
  CallStack others = own_lines(legend.stack(other));
  drop_common_callers(lines, others);
  // The reader may not know a helper's header, so the caller is in another file if there is one.
  const auto elsewhere = std::find_if(all.begin() + std::ssize(lines) - 1, all.end(),
                                      [&](const Location& each) { return each.file != all.front().file; });
  if (elsewhere != all.end() && !is_in_system_header(all.front())) return with_caller(all.front(), *elsewhere);
  return lines.size() > 1 ? with_caller(lines.front(), lines.back()) : call(site);
}

Note Context::note(SiteId site, std::string text, std::string remark) const {
  Note note{.location = location(site), .text = std::move(text), .remark = std::move(remark)};
  std::vector<Frame>* frames = &note.callees;
  for (const Location& line : legend.stack(site)) {
    if (line == note.location && frames == &note.callees) {
      frames = &note.callers;
    } else {
      frames->push_back({.location = line});
    }
  }
  return note;
}

Note Context::station(unsigned number, const Event* event, SiteId site, std::string_view text) const {
  Note numbered = note(site, fmt::format("({}) {}", number, text));
  if (event != nullptr) stations.try_emplace({numbered.location, numbered.text}, number, event);
  return numbered;
}

void Context::identify(Finding& finding, const Symptom& symptom, std::initializer_list<ActorId> actors) const {
  add_fingerprint(finding, symptom);
  Role host{.who = "the host"};
  for (const ActorId actor : actors) {
    if (std::string kernel = legend.kernel_of(actor); !kernel.empty()) finding.kernel = std::move(kernel);
    for (Note& launch : legend.notes_on_grid(grid_index(actor))) {
      const auto has_it = [&](const Role& role) { return std::ranges::count(role.notes, launch) != 0; };
      if (!has_it(host) && std::ranges::none_of(finding.roles, has_it)) host.notes.push_back(std::move(launch));
    }
  }
  if (!host.notes.empty()) finding.roles.push_back(std::move(host));
}

Finding Context::with_chains(Finding finding) const {
  if (!finding.locations.empty()) translate(finding, legend.language_at(finding.locations.front()));
  const auto add = [&](const Frame& frame) {
    if (std::ranges::count(finding.locations, frame.location) == 0) finding.locations.push_back(frame.location);
  };
  for (const Role& role : finding.roles) {
    for (const Note& each : role.notes) {
      std::ranges::for_each(each.callers, add);
      std::ranges::for_each(each.callees, add);
    }
  }
  return finding;
}

std::string Context::thread(ActorId actor) const {
  std::string kernel = legend.grid_name(grid_index(actor));
  if (legend.is_transfer(grid_index(actor))) return kernel;
  const Launch& launch = grid(actor).launch;
  const unsigned block = block_of(actor) - grid(actor).first_block;
  const std::string place = launch.devices > 1
                                ? fmt::format("device {}, block {}", topology().place_of(actor).device, block)
                                : "block " + rank_and_index(block, launch.grid);
  return fmt::format("{}, thread {}{}", place, rank_and_index(rank_of(actor), launch.block),
                     kernel.empty() ? "" : " of " + kernel);
}

std::string Context::warp(ActorId member) const {
  const std::string kernel = legend.grid_name(grid_index(member));
  return fmt::format("{}, warp {}{}", block(block_of(member)), warp_of(member), kernel.empty() ? "" : " of " + kernel);
}

std::string Context::block(unsigned number) const {
  const Grid& owner = run.state.grids[run.state.grid_of(number)];
  return "block " + rank_and_index(number - owner.first_block, owner.launch.grid);
}

std::string Context::threads(std::span<const ActorId> actors) const {
  if (actors.size() == 1) return thread(actors.front());
  if (grid_index(actors.front()) != grid_index(actors.back())) {
    return fmt::format("{} threads of several launches", actors.size());
  }
  std::vector<unsigned> blocks = distinct(actors, block_of);
  for (unsigned& block : blocks) {
    block -= grid(actors.front()).first_block;
  }
  const std::vector<unsigned> ranks = distinct(actors, rank_of);
  const std::string kernel = legend.grid_name(grid_index(actors.front()));
  const std::string of_kernel = kernel.empty() ? "" : " of " + kernel;
  const std::string in_blocks = named_ranges("block", blocks);
  if (blocks.size() * ranks.size() != actors.size()) {
    return fmt::format("{} threads of {}{}", actors.size(), in_blocks, of_kernel);
  }
  return fmt::format("{}, {}{}", in_blocks, named_ranges("thread", ranks), of_kernel);
}

std::string Context::element(Spot spot, ActorId viewer) const {
  const bool is_remote = spot.address.is_shared() && spot.block != block_of(viewer);
  return element(spot.address) + (is_remote ? " in " + block(spot.block) : "");
}

bool Context::holds_only_mbarriers(RegionId region) const {
  const auto [known, is_new] = regions_of_mbarriers.try_emplace(region);
  if (!is_new) return known->second;
  std::set<std::int64_t> offsets;
  for (const Event& event : run.history.events) {
    const Address address = event.request.operands.address.local();
    if (is_mbarrier_init(event) && address.region == region) offsets.insert(address.offset);
  }
  return known->second = offsets.size() * model::kMbarrierBytes == variable(region).bytes;
}

std::string Context::element(Address address) const {
  address = address.local();
  const Variable found = variable(address.region);
  const auto size = static_cast<std::int64_t>(found.element.size);
  if (address.region == kDynamicShared) return fmt::format("byte {} of dynamic shared memory", address.offset);
  if (address.region == kLocalMemory) return "a local variable";
  const bool has_no_type = size == 1 && found.element.kind == detail::Element::Kind::other && found.bytes > 1;
  if (has_no_type && holds_only_mbarriers(address.region) && address.offset % model::kMbarrierBytes == 0) {
    if (found.bytes == model::kMbarrierBytes) return fmt::format("`{}`", found.name);
    return fmt::format("`{}[{}]`", found.name, address.offset / model::kMbarrierBytes);
  }
  if (has_no_type || address.offset % size != 0) return fmt::format("byte {} of `{}`", address.offset, found.name);
  if (address.offset == 0 && found.bytes == found.element.size) return fmt::format("`{}`", found.name);
  return fmt::format("`{}[{}]`", found.name, address.offset / size);
}

std::string Context::value(Address address, std::uint64_t size, std::uint64_t bits) const {
  return value_text(variable(address.local().region).element, size, bits);
}

Finding with_locations(Finding finding) {
  for (const Role& role : finding.roles) {
    for (const Note& note : role.notes) {
      const bool is_new = std::ranges::find(finding.locations, note.location) == finding.locations.end();
      if (is_new && note.location.line != 0) finding.locations.push_back(note.location);
    }
  }
  return finding;
}

}  // namespace gridlock::sim
