#include "sim/device/work_queue.hpp"

#include <algorithm>

namespace gridlock::sim {

WorkId WorkQueue::add(Work work, std::vector<WorkId> after, HostCall call, Clock known) {
  std::erase(after, 0);
  const WorkId id = last() + 1;
  Queued& queued = all_.emplace_back(Queued{.work = std::move(work),
                                            .call = std::move(call),
                                            .after = std::move(after),
                                            .epoch = epoch_,
                                            .at_start = std::move(known)});
  unfinished_.insert(unfinished_.end(), id);
  for (const WorkId earlier : queued.after) {
    if (at(earlier).is_done || (at(earlier).lets_dependent_start && may_overlap(id, earlier))) continue;
    at(earlier).followers.push_back(id);
    ++queued.unfinished;
  }
  if (queued.unfinished == 0) ready_.insert(id);
  return id;
}

void WorkQueue::start_after(WorkId last) {
  last_inherited_ = last;
  first_unawaited_ = last + 1;
}

std::vector<WorkId> WorkQueue::unawaited(HostId host) const {
  std::vector<WorkId> ids;
  for (WorkId id = first_unawaited_; id <= last(); ++id) {
    if (at(id).awaiter != host || !at(id).is_done) ids.push_back(id);
  }
  return ids;
}

bool WorkQueue::is_all_awaited(HostId host) const {
  return std::all_of(all_.end() - static_cast<std::ptrdiff_t>(last() + 1 - first_unawaited_), all_.end(),
                     [host](const Queued& queued) { return queued.awaiter == host; });
}

void WorkQueue::order_after_all_earlier(WorkId id) {
  for (WorkId earlier = first_unawaited_; earlier < id; ++earlier) {
    at(id).after.push_back(earlier);
    if (at(earlier).is_done) continue;
    at(earlier).followers.push_back(id);
    ++at(id).unfinished;
    ready_.erase(id);
  }
}

/// `mark` returns false for work that it had marked before.
template <class Mark>
void WorkQueue::mark_with_predecessors(std::span<const WorkId> ids, Mark mark) {
  for (std::vector<WorkId> left(ids.begin(), ids.end()); !left.empty();) {
    const WorkId id = left.back();
    left.pop_back();
    if (id >= first_unawaited_ && mark(at(id))) left.insert(left.end(), at(id).after.begin(), at(id).after.end());
  }
}

void WorkQueue::mark_wanted(std::span<const WorkId> ids) {
  mark_with_predecessors(ids, [](Queued& queued) { return !std::exchange(queued.is_wanted, true); });
}

void WorkQueue::mark_awaited(std::span<const WorkId> ids, HostId host) {
  mark_with_predecessors(ids, [host](Queued& queued) { return std::exchange(queued.awaiter, host) != host; });
}

void WorkQueue::forget_awaited(HostId host) {
  while (first_unawaited_ <= last() && at(first_unawaited_).awaiter == host && at(first_unawaited_).is_done) {
    ++first_unawaited_;
  }
}

Clock WorkQueue::clock_at_start(WorkId id) const {
  const Queued& queued = at(id);
  Clock clock = queued.epoch == epoch_ ? queued.at_start : Clock{};
  for (const WorkId earlier : queued.after) {
    if (at(earlier).epoch != epoch_) continue;
    clock.join(may_overlap(id, earlier) ? at(earlier).at_start : at(earlier).at_end);
  }
  return clock;
}

bool WorkQueue::may_overlap(WorkId later, WorkId earlier) const {
  const auto* kernel = std::get_if<work::Kernel>(&at(later).work);
  return kernel != nullptr && kernel->may_overlap == earlier;
}

WorkId WorkQueue::dependent_of(WorkId kernel) const {
  const std::vector<WorkId>& followers = at(kernel).followers;
  const auto found = std::ranges::find_if(followers, [&](WorkId follower) { return may_overlap(follower, kernel); });
  return found != followers.end() ? *found : 0;
}

void WorkQueue::start(WorkId id) {
  ready_.erase(id);
  at(id).at_start = clock_at_start(id);
  at(id).epoch = epoch_;
}

void WorkQueue::let_dependent_start(WorkId kernel) {
  at(kernel).lets_dependent_start = true;
  const WorkId dependent = dependent_of(kernel);
  for (auto left = std::erase(at(kernel).followers, dependent); left != 0; --left) {
    count_off(dependent);
  }
}

void WorkQueue::count_off(WorkId follower) {
  if (--at(follower).unfinished == 0) ready_.insert(follower);
}

void WorkQueue::finish(WorkId id, Clock at_end, std::uint64_t time) {
  Queued& queued = at(id);
  // Only a kernel can be overlapped.
  if (!std::holds_alternative<work::Kernel>(queued.work)) queued.at_start = at_end;
  queued.at_end = std::move(at_end);
  queued.epoch = epoch_;
  queued.end_time = time;
  queued.is_done = true;
  unfinished_.erase(id);
  queued.work = work::Marker{};
  queued.call = {};
  for (const WorkId follower : std::exchange(queued.followers, {})) {
    count_off(follower);
  }
}

void WorkQueue::begin_epoch() {
  ++epoch_;
  first_unawaited_ = unfinished_.empty() ? last() + 1 : *unfinished_.begin();
}

}  // namespace gridlock::sim
