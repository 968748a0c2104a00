#include "sim/runtime/work_queue.hpp"

#include <algorithm>

namespace gridlock::sim {

WorkId WorkQueue::add(Work work, std::vector<WorkId> after, HostCall call) {
  std::erase(after, 0);
  const WorkId id = all_.size() + 1;
  Queued& queued = all_.emplace_back(Queued{
      .work = std::move(work), .call = std::move(call), .after = std::move(after), .epoch = epoch_, .at_start = host_});
  for (const WorkId earlier : queued.after) {
    if (at(earlier).is_done) continue;
    at(earlier).followers.push_back(id);
    ++queued.unfinished;
  }
  if (queued.unfinished == 0) ready_.insert(id);
  return id;
}

std::vector<WorkId> WorkQueue::unawaited() const {
  std::vector<WorkId> ids;
  for (WorkId id = first_unawaited_; id <= all_.size(); ++id) {
    if (!at(id).is_awaited || !at(id).is_done) ids.push_back(id);
  }
  return ids;
}

bool WorkQueue::are_done(std::span<const WorkId> ids) const {
  return std::ranges::all_of(ids, [this](WorkId id) { return id == 0 || at(id).is_done; });
}

void WorkQueue::mark_awaited(std::span<const WorkId> ids) {
  for (std::vector<WorkId> left(ids.begin(), ids.end()); !left.empty();) {
    const WorkId id = left.back();
    left.pop_back();
    if (id == 0 || std::exchange(at(id).is_awaited, true)) continue;
    left.insert(left.end(), at(id).after.begin(), at(id).after.end());
  }
}

void WorkQueue::tell_host(std::span<const WorkId> ids) {
  for (const WorkId id : ids) {
    if (id != 0) host_.join(clock_at_end(id));
  }
  while (first_unawaited_ <= all_.size() && at(first_unawaited_).is_awaited && at(first_unawaited_).is_done) {
    ++first_unawaited_;
  }
}

Clock WorkQueue::clock_at_start(WorkId id) const {
  const Queued& queued = at(id);
  const auto* kernel = std::get_if<work::Kernel>(&queued.work);
  Clock clock = queued.epoch == epoch_ ? queued.at_start : Clock{};
  for (const WorkId earlier : queued.after) {
    if (at(earlier).epoch != epoch_) continue;
    const bool may_overlap = kernel != nullptr && kernel->may_overlap == earlier;
    clock.join(may_overlap ? at(earlier).at_start : at(earlier).at_end);
  }
  return clock;
}

void WorkQueue::finish(WorkId id, Clock at_end, std::uint64_t time) {
  Queued& queued = at(id);
  Clock at_start = at_end;
  if (const auto* kernel = std::get_if<work::Kernel>(&queued.work)) {
    at_start = clock_at_start(id);
    if (kernel->may_overlap != 0) at_start.join(clock_at_end(kernel->may_overlap));
  }
  queued.at_start = std::move(at_start);
  queued.at_end = std::move(at_end);
  queued.epoch = epoch_;
  queued.end_time = time;
  queued.is_done = true;
  queued.work = work::Marker{};
  queued.call = {};
  for (const WorkId follower : std::exchange(queued.followers, {})) {
    if (--at(follower).unfinished == 0) ready_.insert(follower);
  }
}

void WorkQueue::begin_epoch() {
  ++epoch_;
  host_ = {};
}

}  // namespace gridlock::sim
