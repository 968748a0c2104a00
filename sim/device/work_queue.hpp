// The work that a host has queued, and what each piece follows.
#pragma once

#include <deque>
#include <set>
#include <span>
#include <vector>

#include "sim/device/work.hpp"
#include "sim/engine/clock.hpp"

namespace gridlock::sim {

struct Queued {
  Work work{};
  HostCall call{};
  std::vector<WorkId> after{};
  std::vector<WorkId> followers{};
  unsigned unfinished = 0;  ///< Of `after`.
  bool is_done = false;
  bool lets_dependent_start = false;
  bool is_wanted = false;    ///< The host has waited for it, asked about it, or let it run.
  HostId awaiter = kNoHost;  ///< The last to wait for it, or for something that follows it.
  bool was_queried = false;
  std::uint64_t end_time = 0;

  // Clocks mean something only in the epoch that made them.
  std::uint64_t epoch = 0;
  Clock at_start{};
  Clock at_end{};
};

class WorkQueue {
 public:
  /// `known` is what the host knew when it queued the work.
  WorkId add(Work work, std::vector<WorkId> after, HostCall call, Clock known);
  [[nodiscard]] WorkId last() const { return last_inherited_ + all_.size(); }
  [[nodiscard]] Queued& at(WorkId id) { return is_inherited(id) ? inherited_ : all_.at(id - last_inherited_ - 1); }
  [[nodiscard]] const Queued& at(WorkId id) const {
    return is_inherited(id) ? inherited_ : all_.at(id - last_inherited_ - 1);
  }

  /// For an empty queue: another device has done all the work up to this one, and the host knows that.
  void start_after(WorkId last);

  /// What has not started, and follows nothing that is unfinished, unless that is a kernel which it may overlap by now.
  [[nodiscard]] const std::set<WorkId>& ready() const { return ready_; }

  /// What is not done, whether it has started or not.
  [[nodiscard]] const std::set<WorkId>& unfinished() const { return unfinished_; }
  [[nodiscard]] bool is_done(WorkId id) const { return id == 0 || at(id).is_done; }

  /// What this actor has yet to wait for.
  [[nodiscard]] std::vector<WorkId> unawaited(HostId host) const;
  [[nodiscard]] bool is_awaited(WorkId id, HostId host) const {
    return id < first_unawaited_ || at(id).awaiter == host;
  }
  [[nodiscard]] bool is_all_awaited(HostId host) const;

  // Each also marks all that these follow.
  void mark_wanted(std::span<const WorkId> ids);
  void mark_awaited(std::span<const WorkId> ids, HostId host);

  /// This actor is the only one that runs, so the whole host knows of what it has waited for.
  void forget_awaited(HostId host);

  [[nodiscard]] Clock clock_at_end(WorkId id) const { return at(id).epoch == epoch_ ? at(id).at_end : Clock{}; }

  /// What ready work knows at its start. A dependent launch knows the end of the kernel before it only in `awaited`.
  [[nodiscard]] Clock clock_at_start(WorkId id) const;

  /// The launch that waits for leave to overlap this kernel, or 0.
  [[nodiscard]] WorkId dependent_of(WorkId kernel) const;

  /// As if the host had waited for the device before it queued this work, which has not started.
  void order_after_all_earlier(WorkId id);

  void start(WorkId id);
  void let_dependent_start(WorkId kernel);
  void finish(WorkId id, Clock at_end, std::uint64_t time);

  /// All that is done is ordered before all that is not, so every clock can start afresh.
  void begin_epoch();
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }

 private:
  template <class Mark>
  void mark_with_predecessors(std::span<const WorkId> ids, Mark mark);
  [[nodiscard]] bool may_overlap(WorkId later, WorkId earlier) const;
  void count_off(WorkId follower);
  [[nodiscard]] bool is_inherited(WorkId id) const { return id != 0 && id <= last_inherited_; }

  std::deque<Queued> all_;
  WorkId last_inherited_ = 0;
  Queued inherited_{.work = work::Marker{}, .is_done = true, .epoch = ~std::uint64_t{0}};
  std::set<WorkId> ready_;
  std::set<WorkId> unfinished_;
  WorkId first_unawaited_ = 1;  ///< All before it is done, and the whole host knows that.
  std::uint64_t epoch_ = 0;
};

}  // namespace gridlock::sim
