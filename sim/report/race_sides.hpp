// The two accesses of a race, found again in the run's events.
#pragma once

#include <string>

#include "sim/report/context.hpp"

namespace gridlock::sim {

struct Side {
  ActorId thread = 0;  ///< For a copy or wgmma, its issuer.
  Tick tick = 0;       ///< For a copy or wgmma, when it was issued.
  SiteId site = 0;
  bool writes = false;
  bool knows_issuer = true;
  Agent agent = Agent::thread;
  bool shares_warp = false;  ///< With the other side, so that a shuffle may have been taken for a barrier.
  std::optional<model::Scope> scope{};
  const Event* event = nullptr;  ///< Null if the access halted its thread, or the history was cut off.
  std::string action{};

  [[nodiscard]] bool is_async() const { return agent != Agent::thread; }
};

/// `earlier` is the one that has to come first, which need not be the one that did.
struct RaceSides {
  Side earlier;
  Side later;
  Spot spot{};
};

/// In the order in which they happened.
RaceSides sides_of(const Context& context, const Race& race);

/// The last event of a side's thread before its access, or the first after it, that could have ordered anything.
const Event* synchronization_before(const Context& context, const Side& side);
const Event* synchronization_after(const Context& context, const Side& side);

/// A race's finding, with its message but no diagnosis yet.
Finding race_heading(const Context& context, const Race& race, const RaceSides& sides);
std::string role_of(const Context& context, const Side& side);

/// "copy" or "wgmma".
std::string_view work_of(const Side& side);

/// For work that joins a group.
model::GroupKind group_kind_of(Agent agent);

}  // namespace gridlock::sim
