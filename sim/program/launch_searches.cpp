#include "sim/program/launch_searches.hpp"

#include <fmt/core.h>

#include <system_error>

#include "sim/program/epoch_results.hpp"
#include "sim/program/program_target.hpp"

namespace gridlock::sim {

LaunchSearches::LaunchSearches(const RunRequest& request, const Parts& parts, EpochSnapshot::RunEpoch run_epoch)
    : request_(request), parts_(parts), run_epoch_(std::move(run_epoch)), deadline_(request.options) {
  if (is_wanted()) parts_.record.in_place().is_enough = true;
}

void LaunchSearches::note_varying_host() {
  host_varies_ = true;
  if (is_wanted()) parts_.record.in_place().is_enough = false;
}

// A snapshot cannot know what the host would queue next, so the epoch must end before the host goes on.
bool LaunchSearches::can_take_snapshot(bool is_simple) const {
  // After a snapshot each page that is written must be copied, which a large launch that seldom needs it would feel.
  constexpr std::uint64_t kThreadsOfALargeLaunch = 1'000'000;
  const DeviceContext& device = parts_.device;
  if (is_simple && !request_.in_place.value_or(SearchInPlace{}).is_the_only_run) {
    const Launch& launch = std::get<work::Kernel>(device.queue.at(*device.queue.ready().begin()).work).launch;
    if (launch.grid.count() * launch.block.count() > kThreadsOfALargeLaunch) return false;
  }
  return parts_.runner.host_waits_for_all() && !host_varies_ && !device.memory.has_registered_memory() &&
         !device.has_shared_pages;
}

void LaunchSearches::on_epoch_start(bool is_simple) {
  if (!is_wanted()) return;
  const bool is_possible = can_take_snapshot(is_simple);
  is_passed_over_ = is_possible && !shares_.takes_its_turn(parts_.device, is_simple);
  if (is_passed_over_) return;
  try {
    if (is_possible) snapshot_.emplace(request_, parts_.device.queue.epoch(), run_epoch_);
  } catch (const std::system_error&) {
    snapshot_.reset();
  }
  if (!snapshot_ && request_.in_place.value_or(SearchInPlace{}).is_the_only_run) parts_.scheduling.log_events();
}

void LaunchSearches::on_epoch_end(RunResult epoch) {
  if (!is_wanted()) return;
  const bool was_passed_over = std::exchange(is_passed_over_, false);
  const bool needs_search = parts_.device.epoch->has_checked_work && (epoch.fails() || !epoch.proof.is_deterministic);
  if (needs_search && snapshot_) {
    search(std::move(epoch));
  } else if (needs_search && !was_passed_over) {
    parts_.record.in_place().is_enough = false;
  } else if (needs_search && !epoch.fails()) {
    parts_.record.add_unchecked(fmt::format("{} is launched so often that some of its launches got only one schedule",
                                            parts_.record.legend.grid_name(0)));
  }
  snapshot_.reset();
}

void LaunchSearches::search(RunResult epoch) {
  DeviceContext& device = parts_.device;
  const Ending ending = device.epoch->run.ending;
  if (ending == Ending::out_of_time ||
      (ending != Ending::finished && epoch.symptoms.empty() && !device.epoch->run.cannot_finish()))
    return;
  if (epoch.fails() && device.services.on_finding) device.services.on_finding();
  if (epoch.symptoms.empty()) epoch.results = key_of_results(device);
  const RunCost cost = epoch.cost;
  const EpochSnapshot::Question question{
      .first = std::move(epoch),
      .share = shares_.take_share(*device.epoch, cost),
      .only_explains = !parts_.record.in_place().is_enough,
      .known_keys = parts_.record.known_keys(),
      .seconds_left = std::max(deadline_.left(), Deadline::Seconds(kTimeToAnswer / 10.0)).count(),
      .jobs = jobs_for_runs(request_.in_place.value_or(SearchInPlace{}).jobs)};
  const Deadline overdue(deadline_.left() + (kTimeToAnswer / 2.0));
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the caller has checked it.
  RunResult found = snapshot_->search(question, [&] { return overdue.has_passed(); });
  found.pending = fmt::format(", while other schedules of {} were being tried", parts_.record.legend.grid_name(0));
  shares_.note_search(*device.epoch, cost, found.in_place ? found.in_place->schedules : 0);
  // It passed over these and did not explain them, so whoever found them must still report them.
  if (found.in_place)
    std::erase_if(found.in_place->keys, [&](const auto& key) { return question.known_keys.contains(key); });
  parts_.record.add_search(std::move(found));
}

}  // namespace gridlock::sim
