#include "sim/device/device_context.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/unsupported.hpp"

namespace gridlock::sim {

DeviceContext::DeviceContext(const Options& its_options, HostServices its_services, WorkPolicy its_policy,
                             Supervisor& its_supervisor)
    : options(its_options),
      services(std::move(its_services)),
      policy(its_policy),
      limits(model::limits_of(options.device)),
      supervisor(its_supervisor) {
  surroundings.multiprocessors = limits.multiprocessors;
  surroundings.warps_per_multiprocessor = limits.warps_per_multiprocessor;
  surroundings.output = services.output;
}

void DeviceContext::begin_epoch(Lanes lanes) {
  const Machine machine{.topology = {.blocks_per_device = kMaxBlocks,
                                     .may_gain_domains = limits.sync_domains > 1 || services.can_take_snapshots},
                        .compute_capability = limits.compute_capability,
                        .runs_warps = true,
                        .lanes_alone = lanes == Lanes::alone,
                        .memory = options.memory,
                        .progress = options.progress,
                        .block_order = options.block_order,
                        .uses_only_ptx_rules = services.uses_only_ptx_rules,
                        .may_skip_overruns = options.may_set_faults_aside()};
  State fresh(machine, epoch ? std::move(state().global) : AddressSpace());
  fresh.steps = epoch ? state().steps : 0;
  fresh.last_progress = fresh.steps;
  epoch = std::make_unique<Epoch>(std::move(fresh), Checker(machine.topology, supervisor.advice()));
  supervisor.make_driver();
  interpreter.begin_run();
}

bool DeviceContext::is_known_to(const Epoch::Tip& tip, HostId id, const HostActor& actor) const {
  return actor.knows(tip.actor, tip.end) || (tip.work != 0 && queue.is_awaited(tip.work, id));
}

bool DeviceContext::is_known_to_host(const Epoch::Tip& tip) const {
  return std::ranges::all_of(host.all(), [&](const auto& each) {
    return !each.second.is_running || is_known_to(tip, each.first, each.second);
  });
}

// Threads that never hear from one another would keep an epoch open for ever, and most never use the device at all.
// But any of them may touch memory that the device shares.
bool DeviceContext::stops_waiting_for_host() {
  constexpr std::size_t kGridsWithoutBystanders = 64;
  constexpr std::size_t kMostGrids = 4096;
  const bool is_too_long = state().grids.size() > kMostGrids || state().blocks_numbered() > kMaxBlocks / 2;
  if (host.has_at_most_one_running() || (!is_too_long && state().grids.size() <= kGridsWithoutBystanders)) return false;
  const auto is_awaited = [this](const Epoch::Tip& tip) {
    return tip.work == 0 || queue.at(tip.work).awaiter != kNoHost;
  };
  if (!std::ranges::all_of(epoch->tips, is_awaited)) return false;
  std::vector<HostId> behind;
  bool leaves_user_behind = !all_ready_work_follows_every_tip();
  for (const auto& [id, actor] : host.all()) {
    const auto is_known = [&](const Epoch::Tip& tip) { return is_known_to(tip, id, actor); };
    if (!actor.is_running || std::ranges::all_of(epoch->tips, is_known)) continue;
    behind.push_back(id);
    leaves_user_behind |= actor.has_used_device || memory.is_shared_with_host();
  }
  if (leaves_user_behind && !is_too_long) return false;
  has_closed_epoch_early |= leaves_user_behind;
  for (const HostId id : behind) {
    host.at(id).has_missed_work = true;
  }
  return true;
}

bool DeviceContext::all_ready_work_follows_every_tip() const {
  return std::ranges::all_of(queue.ready(), [this](WorkId id) {
    const Clock clock = queue.clock_at_start(id);
    return std::ranges::all_of(epoch->tips, [&](const Epoch::Tip& tip) { return tip.is_known_to(clock); });
  });
}

// Work that is not ready follows work that is. Work that is yet to be queued follows what the host knows by then.
void DeviceContext::begin_epoch_if_all_is_ordered() {
  if (!epoch->running.empty() || state().grids.empty()) return;
  const bool is_ordered =
      std::ranges::all_of(epoch->tips, [this](const Epoch::Tip& tip) { return is_known_to_host(tip); }) &&
      all_ready_work_follows_every_tip();
  if (!is_ordered && !stops_waiting_for_host()) {
    if (state().machine.lanes_alone) refuse_overlap();
    return;
  }
  supervisor.on_epoch_end();
  begin_next_epoch();
}

void DeviceContext::begin_next_epoch() {
  cover.add(state().cover);
  copied_to_host = {};
  queue.begin_epoch();
  host.begin_epoch();
  state().global.forget_synchronization();
  begin_epoch();
}

unsigned DeviceContext::add_grid(WorkId id, Grid grid, std::string kernel, bool is_checked) {
  grid.clock = queue.clock_at_start(id);
  return add_grid(std::move(grid), {.kernel = std::move(kernel), .call = queue.at(id).call, .is_checked = is_checked});
}

unsigned DeviceContext::add_grid(Grid grid, Launched launched) {
  if (grid.launch.grid.count() > kMaxBlocks - state().blocks_numbered()) {
    throw sim::Unsupported(
        fmt::format("more than {} blocks in launches that may overlap are not supported", kMaxBlocks));
  }
  epoch->has_checked_work |= launched.is_checked;
  epoch->launched.push_back(std::move(launched));
  epoch->run.checker.set_idle(!epoch->has_checked_work);
  const unsigned index = state().add_grid(std::move(grid));
  if (state().grids[index].changes_topology()) epoch->run.checker.set_topology(state().machine.topology);
  return index;
}

void DeviceContext::finish_grid(WorkId id, unsigned index) {
  constexpr std::uint64_t kLaunchNanoseconds = 2000;
  const Grid& grid = state().grids[index];
  const Tick end = state().now += 2;
  Clock clock = state().clock_at_end(index);
  std::erase_if(epoch->tips, [&](const Epoch::Tip& tip) { return tip.is_known_to(clock); });
  epoch->tips.push_back({.work = id, .actor = actor_of({.block = grid.first_block}), .end = end});
  surroundings.time.advance(kLaunchNanoseconds);
  queue.finish(id, std::move(clock), surroundings.time.nanoseconds());
  const bool has_failed = epoch->run.checker.failed() || (options.deny_warnings && epoch->run.has_races_or_faults());
  if (has_failed && fails_fast()) throw RunEnds{Ending::cut_short};
}

void DeviceContext::finish_markers() {
  for (auto next = queue.ready().begin(); next != queue.ready().end();) {
    const WorkId id = *next;
    if (std::holds_alternative<work::Marker>(queue.at(id).work)) {
      queue.start(id);
      queue.finish(id, queue.clock_at_start(id), surroundings.time.nanoseconds());
    }
    next = queue.ready().upper_bound(id);
  }
}

void refuse_overlap() {
  refuse_search("a kernel that synchronizes while a copy, or a kernel that starts before or after it, may overlap it");
}

void refuse_search(std::string_view of_what) {
  throw Unsupported(fmt::format("an exhaustive search of {} is not supported", of_what));
}

}  // namespace gridlock::sim
