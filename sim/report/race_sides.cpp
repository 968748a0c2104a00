#include "sim/report/race_sides.hpp"

#include <fmt/core.h>

#include "model/collective.hpp"

namespace gridlock::sim {
namespace {

/// The groups of a thread count from 0.
unsigned group_of(const Context& context, const Side& side) {
  unsigned commits = 0;
  for (const Event& event : context.run.history.events) {
    if (event.tick >= side.tick) break;
    const auto* commit = event.request.as<op::CommitGroup>();
    if (event.thread == side.thread && commit != nullptr && commit->kind == group_kind_of(side.agent)) ++commits;
  }
  return commits;
}

const Event* event_of_access(const Context& context, const Side& side, Spot spot) {
  const Timeline timeline = context.timeline();
  return timeline.first(side.tick, side.tick + 1, [&](const Event& event) {
    if (event.thread != side.thread || event.request.site != side.site) return false;
    if (event.stage != Event::Stage::accessed) return event.stage != Event::Stage::completed;
    const Operands& operands = event.request.operands;
    return lies_within(spot, timeline.spot(event.thread, operands.address), operands.extra) &&
           event.stored.has_value() == side.writes;
  });
}

Side completed(const Context& context, Side side, ActorId actor, Spot spot) {
  side.agent = context.topology().agent_of(actor);
  side.event = !side.is_async()
                   ? event_of_access(context, side, spot)
                   : context.timeline().first(side.tick, side.tick + 1, [&](const Event& event) {
                       return event.stage != Event::Stage::completed && event.request.site == side.site && event.copy &&
                              (event.copy->reader == actor || event.copy->writer == actor ||
                               (side.agent == Agent::map_read && event.thread == side.thread));
                     });
  if (side.event == nullptr) {
    side.action = fmt::format("{} {}", side.writes ? "writes" : "reads", context.element(spot, side.thread));
    return side;
  }
  side.thread = side.event->thread;
  side.action = context.event(*side.event);
  if (side.agent == Agent::map_read) {
    side.action = fmt::format("uses the tensor map at {}", context.element(spot, side.thread));
  } else if (is_queue(side.agent))
    side.action += fmt::format(", in group {}", group_of(context, side));
  return side;
}

bool synchronizes(const Event& event, const Side& side) {
  const Request& request = event.request;
  if (const auto* collective = request.as<op::Collective>()) {
    if (collective->op == model::CollectiveOp::converge) return false;
    if (!model::orders_memory(collective->op) && !side.shares_warp) return false;
  }
  const bool is_other =
      event.copy.has_value() || event.stage == Event::Stage::accessed ||
      is_any_of<op::Start, op::Exit, op::Pause, op::CommitGroup, op::SetRegisters>(request.instruction);
  return event.thread == side.thread && !is_other && &event != side.event;
}

}  // namespace

RaceSides sides_of(const Context& context, const Race& race) {
  const Record& record = race.earlier;
  const ActorId owner = context.topology().owner_of(record.actor);
  const bool one_warp = are_in_one_warp(owner, race.later.thread);
  const Spot spot{.block = race.address.is_shared() ? race.later.block : 0, .address = race.address};
  const Side earlier{.thread = owner,
                     .tick = record.tick,
                     .site = record.site,
                     .writes = record.is_write(),
                     .knows_issuer = is_queue(context.topology().agent_of(record.actor)),
                     .shares_warp = one_warp,
                     .scope = record.is_strong() ? std::optional(record.scope) : std::nullopt};
  const Side later{.thread = race.later.thread,
                   .tick = race.later.tick,
                   .site = race.later.site,
                   .writes = race.later.kind != AccessKind::read,
                   .shares_warp = one_warp,
                   .scope = race.later.scope};
  return {.earlier = completed(context, earlier, record.actor, spot),
          .later = completed(context, later, race.later.copy.value_or(race.later.thread), spot),
          .spot = spot};
}

const Event* synchronization_before(const Context& context, const Side& side) {
  return context.timeline().last(0, side.tick, [&](const Event& event) { return synchronizes(event, side); });
}

const Event* synchronization_after(const Context& context, const Side& side) {
  return context.timeline().first(side.tick, kEndOfRun, [&](const Event& event) { return synchronizes(event, side); });
}

Finding race_heading(const Context& context, const Race& race, const RaceSides& sides) {
  std::string space = race.address.is_shared() ? "shared" : "global";
  if (race.address.is_shared() && context.grid(sides.later.thread).cluster_size() > 1) {
    space += ", in " + context.block(sides.spot.block);
  }
  // A copy's access is judged in pieces, whose size would mean nothing to a reader.
  const bool is_piece =
      race.later.copy || (context.legend.is_transfer(context.grid_index(race.later.thread)) && !race.later.scope);
  if (!is_piece) space += ", " + counted(race.later.size, "byte");
  return {.kind = FindingClass::race,
          .message = fmt::format("data race on {} ({}) at {}", context.element(race.address), space,
                                 context.call_beside(sides.later.site, sides.earlier.site)),
          .locations = {context.location(sides.later.site)}};
}

std::string role_of(const Context& context, const Side& side) {
  const std::string_view role = side.writes ? "writer" : "reader";
  if (!side.is_async()) return fmt::format("{}: {}", role, context.thread(side.thread));
  if (side.agent == Agent::wgmma) return fmt::format("{}: a wgmma by {}", role, context.warp(side.thread));
  if (side.event == nullptr && !side.knows_issuer) return fmt::format("{}: a copy", role);
  return fmt::format("{}: a copy by {}", role, context.thread(side.thread));
}

std::string_view work_of(const Side& side) {
  return side.agent == Agent::wgmma ? "wgmma" : "copy";
}

model::GroupKind group_kind_of(Agent agent) {
  if (agent == Agent::wgmma) return model::GroupKind::wgmma;
  return agent == Agent::cp_async ? model::GroupKind::cp_async : model::GroupKind::bulk;
}

}  // namespace gridlock::sim
