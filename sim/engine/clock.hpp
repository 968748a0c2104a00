// What an actor knows to have happened before it.
#pragma once

#include <cstdint>

#include "sim/engine/clock_tree.hpp"

namespace gridlock::sim {

struct Clock {
  ClockTree seen;
  ClockTree proxied;  ///< The part of `seen` that is known through a proxy fence, which is all that a bulk copy sees.

  void join(const Clock& other) {
    seen.join(other.seen, {});
    proxied.join(other.proxied, {});
  }
};

/// A thread's clock at one moment. Its own component is implicit, so taking a snapshot copies no node.
struct Snapshot {
  Clock clock{};
  Tick tick = 0;  ///< 0: none was taken.
};

/// The clock of a synchronization object. It only grows, so it can tag what it builds.
class Channel {
 public:
  /// Each channel of a run has its own number, from 1.
  explicit Channel(std::uint32_t number) : number_(number) {}

  void add(ActorId actor, const Snapshot& snapshot) {
    clock_.seen.join(snapshot.clock.seen, next_tag(0));
    clock_.proxied.join(snapshot.clock.proxied, next_tag(1));
    if (!clock_.seen.knows(actor, snapshot.tick)) {
      clock_.seen.raise_lanes(actor, model::lane_bit(lane_of(actor)), snapshot.tick, next_tag(0));
    }
  }

  [[nodiscard]] const Clock& clock() const { return clock_; }

 private:
  // The two trees grow apart, so each is a lineage of its own.
  Tag next_tag(std::uint32_t tree) { return {.lineage = (2 * number_) + tree, .version = ++version_}; }

  Clock clock_;
  std::uint32_t number_;
  std::uint32_t version_ = 0;
};

}  // namespace gridlock::sim
