#include "sim/device/host_actors.hpp"

#include <algorithm>
#include <utility>

namespace gridlock::sim {

Clock HostActor::past() const {
  if (number == kNoActor) return clock;
  return {.seen = with_own_past(clock.seen, number, last_access), .partial = clock.partial};
}

void HostActor::acquire(const Clock& released, model::Order order) {
  (model::acquires(order) ? clock : unacquired).join(released);
}

void HostActor::fence(model::Order order) {
  if (model::acquires(order)) clock.join(std::exchange(unacquired, {}));
  if (model::releases(order)) fenced = past();
}

HostActors::HostActors() {
  all_[kFirstHost].origin.function = "the host";
}

HostId HostActors::add(HostCall origin, Clock clock) {
  all_[++last_id_] = {.origin = std::move(origin), .clock = std::move(clock)};
  return last_id_;
}

void HostActors::release(Object object, model::Order order) {
  const Clock released = caller().released_by(order);
  if (released.seen.root() != nullptr) objects_[object].join(released);
}

void HostActors::acquire(Object object, model::Order order) {
  const auto found = objects_.find(object);
  if (found != objects_.end()) caller().acquire(found->second, order);
}

bool HostActors::has_at_most_one_running() const {
  return std::ranges::count_if(all_, [](const auto& each) { return each.second.is_running; }) <= 1;
}

void HostActors::note_use_of_device() {
  caller().has_used_device = true;
  has_several_users_ |= last_user_ != kNoHost && last_user_ != current;
  has_had_several_users_ |= has_several_users_;
  last_user_ = current;
}

void HostActors::begin_epoch() {
  for (auto& [id, actor] : all_) {
    actor.clock = actor.fenced = actor.unacquired = {};
    actor.number = kNoActor;
  }
  objects_.clear();
  // Work that is still queued may come from any of them.
  has_several_users_ = has_several_users_ && !has_at_most_one_running();
  is_blank_ = true;
}

}  // namespace gridlock::sim
