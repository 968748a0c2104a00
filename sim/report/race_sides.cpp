#include "sim/report/race_sides.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/collective.hpp"

namespace gridlock::sim {
namespace {

template <class Predicate>
const Event* first_event(const Context& context, Tick from, Predicate matches) {
  const std::deque<Event>& events = context.run.history.events;
  const auto found = std::find_if(std::ranges::lower_bound(events, from, {}, &Event::tick), events.end(), matches);
  return found == events.end() ? nullptr : &*found;
}

const Event* issue_of_copy(const Context& context, Tick tick) {
  return first_event(context, tick,
                     [](const Event& event) { return event.copy && event.stage != Event::Stage::landed; });
}

Side completed(const Context& context, Side side, Address address) {
  if (side.is_copy) {
    side.event = issue_of_copy(context, side.tick);
  } else {
    side.event = first_event(context, side.tick, [&](const Event& event) {
      const Operands& operands = event.request.operands;
      const bool plain = event.stage == Event::Stage::accessed;
      const std::int64_t into = address.offset - operands.address.offset;
      const bool covers =
          operands.address.region == address.region && into >= 0 && into < static_cast<std::int64_t>(operands.extra);
      const bool same_access = !plain || (covers && event.stored.has_value() == side.writes);
      return event.tick > side.tick || (event.thread == side.thread && event.request.site == side.site && same_access);
    });
    if (side.event != nullptr && side.event->tick != side.tick) side.event = nullptr;
  }
  if (side.event == nullptr) {
    side.action = fmt::format("{} {}", side.writes ? "writes" : "reads", context.element(address));
    return side;
  }
  side.thread = side.event->thread;
  side.tick = side.event->tick;
  side.action = context.event(*side.event);
  return side;
}

bool synchronizes(const Event& event, const Side& side) {
  const Request& request = event.request;
  const auto* collective = request.as<op::Collective>();
  if (collective != nullptr && !model::orders_memory(collective->op) && !side.shares_warp) return false;
  const bool is_other = event.stage == Event::Stage::accessed || request.as<op::Start>() != nullptr ||
                        request.as<op::Exit>() != nullptr || request.as<op::Pause>() != nullptr;
  return event.thread == side.thread && !is_other && &event != side.event;
}

}  // namespace

RaceSides sides_of(const Context& context, const Race& race) {
  const Record& record = race.earlier;
  const bool one_warp = record.actor / model::kWarpSize == race.later.thread / model::kWarpSize;
  const Side earlier{.thread = record.actor,
                     .tick = record.tick,
                     .site = record.site,
                     .writes = record.is_write(),
                     .is_copy = block_of(record.actor) >= context.topology().blocks(),
                     .shares_warp = one_warp,
                     .scope = record.is_strong() ? std::optional(record.scope) : std::nullopt};
  const Side later{.thread = race.later.thread,
                   .tick = race.later.tick,
                   .site = race.later.site,
                   .writes = race.later.kind != AccessKind::read,
                   .is_copy = race.later.copy.has_value(),
                   .shares_warp = one_warp,
                   .scope = race.later.scope};
  return {.earlier = completed(context, earlier, race.address), .later = completed(context, later, race.address)};
}

const Event* synchronization_before(const Context& context, const Side& side) {
  const std::deque<Event>& events = context.run.history.events;
  const auto end = std::make_reverse_iterator(std::ranges::lower_bound(events, side.tick, {}, &Event::tick));
  const auto found = std::find_if(end, events.rend(), [&](const Event& event) { return synchronizes(event, side); });
  return found == events.rend() ? nullptr : &*found;
}

const Event* synchronization_after(const Context& context, const Side& side) {
  return first_event(context, side.tick, [&](const Event& event) { return synchronizes(event, side); });
}

Finding race_heading(const Context& context, const Race& race, const RaceSides& sides) {
  return {.kind = FindingClass::race,
          .message = fmt::format("data race on {} ({}, {}) at {}", context.element(race.address),
                                 race.address.is_shared() ? "shared" : "global", counted(race.later.size, "byte"),
                                 context.line(sides.later.site)),
          .locations = {context.location(sides.later.site)}};
}

std::string role_of(const Context& context, const Side& side) {
  const std::string_view role = side.writes ? "writer" : "reader";
  if (!side.is_copy) return fmt::format("{}: {}", role, context.thread(side.thread));
  return fmt::format("{}: a bulk copy{}", role, side.event != nullptr ? " by " + context.thread(side.thread) : "");
}

}  // namespace gridlock::sim
