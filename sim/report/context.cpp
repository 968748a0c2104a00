// Names for threads, memory and lines.
#include "sim/report/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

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

}  // namespace

const Thread* Context::live_thread(ActorId actor) const {
  const std::optional<Slot> slot = run.state.slot_of(thread_of(actor));
  return slot && run.state.threads[*slot].status != Status::exited ? &run.state.threads[*slot] : nullptr;
}

std::string Context::line(SiteId site) const {
  const Location where = location(site);
  return fmt::format("{}:{}", where.file.substr(where.file.rfind('/') + 1), where.line);
}

Location Context::call_location(SiteId site) const {
  const std::vector<Location> chain = legend.locations(site);
  const bool is_in_helper = chain.size() > 1 && chain[1].file == chain[0].file && !legend.is_in_library(chain[0]);
  return chain[is_in_helper ? 1 : 0];
}

std::string Context::call(SiteId site) const {
  const Location caller = call_location(site);
  return caller == location(site) ? line(site) : fmt::format("{} (called from line {})", line(site), caller.line);
}

Note Context::note(SiteId site, std::string text, std::string remark) const {
  const std::vector<Location> chain = legend.locations(site);
  for (const Location& other : std::span(chain).subspan(1)) {
    chains.emplace(chain.front(), other);
  }
  Note note{.location = chain.front(), .text = std::move(text), .remark = std::move(remark)};
  // A helper that is called twice shows the same line for both, so its caller tells them apart.
  if (const Location caller = call_location(site); caller != chain.front()) {
    note.text += fmt::format("{}called from line {}", note.text.empty() ? "" : "; ", caller.line);
    note.caller_line = caller.line;
  }
  return note;
}

Note Context::station(unsigned number, const Event* event, SiteId site, std::string_view text) const {
  Note numbered = note(site, fmt::format("({}) {}", number, text));
  if (event != nullptr) stations.try_emplace({numbered.location, numbered.text}, number, event);
  return numbered;
}

Finding Context::with_chains(Finding finding) const {
  const bool is_in_python = !finding.locations.empty() && finding.locations.front().file.ends_with(".py");
  if (is_in_python && finding.fix.find("`__") != std::string::npos) {
    finding.fix += ";\nin Triton, the barrier is `tl.debug_barrier()`, and an atomic's `sem=` releases or acquires";
  }
  if (std::ranges::all_of(finding.locations, [&](const Location& each) { return legend.is_in_library(each); })) {
    for (const unsigned index : grids_named) {
      std::vector<Note> notes = legend.notes_on_grid(index);
      if (!notes.empty()) finding.roles.push_back({.who = "the host", .notes = std::move(notes)});
    }
    finding = with_locations(std::move(finding));
  }
  for (const Location& shown : std::vector(finding.locations)) {
    const auto [first, last] = chains.equal_range(shown);
    for (const auto& [key, other] : std::ranges::subrange(first, last)) {
      if (std::ranges::find(finding.locations, other) == finding.locations.end()) finding.locations.push_back(other);
    }
  }
  return finding;
}

std::string Context::thread(ActorId actor) const {
  grids_named.insert(grid_index(actor));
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
