#include "sim/report/mbarrier_waits.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace gridlock::sim {
namespace {

/// The bytes that an event takes off the count.
std::uint64_t bytes_brought(const Event& event) {
  if (const auto* copy = event.request.as<op::Copy>(); copy != nullptr && event.stage == Event::Stage::landed) {
    return copy->kind == model::CopyKind::store ? copy->size : event.request.operands.value;
  }
  const bool completes = event.request.is_mbarrier([](auto op) { return op == model::MbarrierOp::complete_tx; });
  return completes ? event.request.operands.value : 0;
}

bool lowers_pending(const Event& event) {
  const auto* deferred = event.request.as<op::ArriveAfterCopies>();
  return is_mbarrier_arrival(event) ||
         (deferred != nullptr && !deferred->increments && event.stage == Event::Stage::landed);
}

class MbarrierReader {
 public:
  MbarrierReader(const Context& context, Wait& wait)
      : context_(context),
        state_(context.run.state),
        wait_(wait),
        thread_(*wait.example),
        spot_(context.timeline().spot(thread_.id, thread_.request.operands.address)),
        counts_(state_.blocks[thread_.place].mbarriers.at(spot_.address.key()).counts) {
    for (const Event& event : context.run.history.events) {
      if (!event.mbarrier || context.timeline().mbarrier_of(event) != spot_) continue;
      if (is_mbarrier_init(event)) events_.clear();
      events_.push_back(&event);
    }
  }

  void read() {
    wait_.text = fmt::format("repeats {}: {}", context_.operation(thread_.id, thread_.request), describe(counts_));
    if (read_lap()) return;
    counts_.pending == 0 ? read_bytes() : read_arrivals();
  }

 private:
  bool read_lap() {
    std::vector<const Event*> completions;
    std::set<std::int64_t> phases_seen;
    for (const Event* event : events_) {
      if (event->completed_phase) completions.push_back(event);
      if (is_passed_wait(*event) && event->thread == thread_.id) phases_seen.insert(phase_of(*event));
    }
    // A parity does not say which phase is meant, but a waiter that has slept through two is behind.
    const auto token = model::decode_token(thread_.request.operands.value);
    if (token.ok() ? !model::names_forgotten_phase(counts_, token.value())
                   : std::ssize(completions) < std::ssize(phases_seen) + 2) {
      return false;
    }
    wait_.kind = WaitKind::lapped;
    wait_.remark = "its phase completed, but so did the next, which brought the same parity back";
    wait_.evidence.assign(completions.end() - std::min<std::ptrdiff_t>(std::ssize(completions), 2), completions.end());
    return true;
  }

  void read_bytes() {
    std::int64_t came = 0;
    for (const Event* event : events_) {
      if (phase_of(*event) != counts_.phase) continue;
      came += static_cast<std::int64_t>(bytes_brought(*event));
      if (bytes_brought(*event) != 0 || event->request.is_mbarrier(expects_bytes)) wait_.evidence.push_back(event);
    }
    wait_.kind = WaitKind::missing_bytes;
    wait_.remark = "every arrival is in, and no copy is in flight, but ";
    wait_.remark += context_.run.history.complete
                        ? fmt::format("{} bytes were expected, and {} came", came + counts_.tx, came)
                        : fmt::format("the count is off by {} bytes", std::abs(counts_.tx));
  }

  void read_arrivals() {
    wait_.kind = WaitKind::missing_arrivals;
    wait_.remark = fmt::format("no thread is left that will make the last {}", counted(counts_.pending, "arrival"));
    wait_.is_idle = counts_.pending == counts_.expected && counts_.tx == 0;
    if (!context_.run.history.complete || events_.empty()) return;
    wait_.evidence = {events_.front()};
    std::map<ActorId, const Event*> arrived;
    std::map<ActorId, const Event*> absent;
    for (const Event* event : events_) {
      if (!lowers_pending(*event) || phase_of(*event) + 1 < counts_.phase) continue;
      absent.erase(event->thread);
      (phase_of(*event) == counts_.phase ? arrived : absent)[event->thread] = event;
    }
    add_arrivals(fmt::format("arrived in phase {}", counts_.phase), arrived);
    std::vector<ActorId> missing;
    for (const auto& [thread, event] : absent) {
      missing.push_back(thread);
    }
    if (!missing.empty()) {
      return add_whereabouts(fmt::format("arrived in phase {}, but not in phase {}", counts_.phase - 1, counts_.phase),
                             missing);
    }
    for (unsigned rank = 0; rank < context_.grid(thread_.id).threads_per_block(); ++rank) {
      const ActorId other = actor_of({.block = spot_.block, .thread = rank});
      if (!arrived.contains(other) && !std::ranges::binary_search(wait_.threads, other)) missing.push_back(other);
    }
    add_whereabouts(fmt::format("not arrived in phase {}", counts_.phase), missing);
  }

  void add_arrivals(const std::string& label, const std::map<ActorId, const Event*>& arrivals) {
    if (arrivals.empty()) return;
    std::vector<ActorId> threads;
    const Event* last = nullptr;
    for (const auto& [thread, event] : arrivals) {
      threads.push_back(thread);
      if (last == nullptr || last->tick < event->tick) last = event;
    }
    wait_.others.push_back({.who = fmt::format("{}: {}", label, context_.threads(threads)),
                            .notes = {context_.note(last->request.site, context_.event(*last))}});
  }

  void add_whereabouts(const std::string& label, const std::vector<ActorId>& threads) {
    constexpr std::size_t kMostPlaces = 4;
    std::map<std::string, std::vector<ActorId>> by_place;
    for (const ActorId id : threads) {
      const std::optional<Slot> slot = state_.slot_of(thread_of(id));
      const Thread* thread = slot ? &state_.threads[*slot] : nullptr;
      const bool is_live = thread != nullptr && thread->status != Status::exited;
      by_place[is_live ? "now at " + context_.call(thread->request.site) : "exited"].push_back(id);
    }
    std::size_t shown = 0;
    for (const auto& [place, group] : by_place) {
      if (++shown > kMostPlaces) break;
      wait_.others.push_back({.who = fmt::format("{}: {}; {}", label, context_.threads(group), place)});
    }
  }

  const Context& context_;
  const State& state_;
  Wait& wait_;
  const Thread& thread_;
  Spot spot_;
  model::Mbarrier counts_;
  std::vector<const Event*> events_;  ///< On this mbarrier, from its `init` on.
};

}  // namespace

void read_mbarrier_wait(const Context& context, Wait& wait) {
  MbarrierReader(context, wait).read();
}

}  // namespace gridlock::sim
