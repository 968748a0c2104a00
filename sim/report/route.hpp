// Searches a run's events for the chain of synchronization that came closest to ordering two accesses.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/engine/events.hpp"

namespace gridlock::sim {

/// One thread hears from another: through a location, an mbarrier, a barrier or `__syncwarp`.
struct Hop {
  const Event* release = nullptr;  ///< `send` itself, a fence before it, or null.
  const Event* send = nullptr;
  const Event* receive = nullptr;
  const Event* acquire = nullptr;  ///< `receive` itself, a fence after it, or null.
  model::Scope needed = model::Scope::block;

  [[nodiscard]] bool is_barrier() const { return receive->stage == Event::Stage::released; }
  [[nodiscard]] bool releases() const;
  [[nodiscard]] bool is_observed() const;
  [[nodiscard]] bool acquires() const;
  [[nodiscard]] unsigned broken_links() const;
};

using Route = std::vector<Hop>;

unsigned broken_links(const Route& route);

/// The scope of a strong operation or fence. Barriers and mbarriers have block scope.
model::Scope scope_of(const Event& event);

/// For each thread, the route with the fewest broken links, and then the fewest hops, from any thread for which
/// `is_origin` holds. It uses events from tick `first` and before tick `end`.
std::unordered_map<ActorId, Route> find_routes(const std::deque<Event>& events, Topology topology,
                                               const std::function<bool(ActorId)>& is_origin, Tick first, Tick end);

}  // namespace gridlock::sim
