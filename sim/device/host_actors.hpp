// The host's threads and the host functions that are running, and what each knows to have happened.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <unordered_map>

#include "model/ordering.hpp"
#include "sim/device/work.hpp"
#include "sim/engine/clock.hpp"

namespace gridlock::sim {

struct HostActor {
  HostCall origin{};  ///< Its `function` is the actor's name in reports.

  /// Otherwise it waits for another actor to wake it, and will then know all that the other does.
  bool is_running = true;
  bool has_used_device = false;
  bool has_missed_work = false;  ///< An epoch was closed before it knew of all the work.

  // The rest means something only in the current epoch.
  Clock clock{};
  Clock fenced{};             ///< What its last fence released.
  Clock unacquired{};         ///< What its relaxed loads saw, for its next fence.
  ActorId number = kNoActor;  ///< It gets one with the first of its accesses that is checked.
  Tick last_access = 0;

  /// Its clock, with its own accesses.
  [[nodiscard]] Clock past() const;
  [[nodiscard]] bool knows(ActorId actor, Tick tick) const { return actor == number || clock.seen.knows(actor, tick); }

  // A store or a load of this order, of something that holds what was released into it.
  [[nodiscard]] Clock released_by(model::Order order) const { return model::releases(order) ? past() : fenced; }
  void acquire(const Clock& released, model::Order order);
  void fence(model::Order order);
};

class HostActors {
 public:
  /// The address of a mutex, an atomic or the like, in memory that the device does not share.
  using Object = std::uintptr_t;

  HostActors();

  HostId add(HostCall origin, Clock clock);
  void remove(HostId id) { all_.erase(id); }
  [[nodiscard]] HostActor& at(HostId id) { return all_.at(id); }
  [[nodiscard]] const std::map<HostId, HostActor>& all() const { return all_; }

  /// The one that calls the device.
  HostId current = kFirstHost;
  [[nodiscard]] HostActor& caller() { return at(current); }

  void release(Object object, model::Order order);
  void acquire(Object object, model::Order order);

  /// Call it once any actor may know something.
  void note_knowledge() { is_blank_ = false; }

  /// No actor knows anything of this epoch, so their synchronization has nothing to pass on.
  [[nodiscard]] bool is_blank() const { return is_blank_; }
  [[nodiscard]] bool has_at_most_one_running() const;

  /// The caller calls the runtime, or touches shared memory.
  void note_use_of_device();

  [[nodiscard]] bool has_had_several_users() const { return has_had_several_users_; }

  /// Whether work or accesses of this epoch come from more than one actor, which gridlock may fail to see ordered.
  [[nodiscard]] bool may_be_ordered_unseen() const {
    return has_several_users_ && can_synchronize_unseen && can_synchronize_unseen();
  }
  std::function<bool()> can_synchronize_unseen;

  void begin_epoch();

 private:
  std::map<HostId, HostActor> all_;
  std::unordered_map<Object, Clock> objects_;
  HostId last_id_ = kFirstHost;
  HostId last_user_ = kNoHost;
  bool has_several_users_ = false;  ///< In this epoch.
  bool has_had_several_users_ = false;
  bool is_blank_ = true;
};

}  // namespace gridlock::sim
