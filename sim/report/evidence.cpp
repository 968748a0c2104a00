#include "sim/report/evidence.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "sim/report/race_sides.hpp"
#include "sim/report/route.hpp"

namespace gridlock::sim {
namespace {

Act act_of(const Event& event) {
  const Request& request = event.request;
  if (event.stage == Event::Stage::accessed) return event.stored ? Act::plain_store : Act::plain_load;
  if (event.stage == Event::Stage::multiplied) return Act::wgmma;
  if (const auto* copy = request.as<op::Copy>()) {
    return copy->kind == model::CopyKind::element ? Act::cp_async : Act::bulk_copy;
  }
  if (request.as<op::Load>() != nullptr) return Act::load;
  if (request.as<op::Store>() != nullptr) return Act::store;
  if (request.as<op::Atomic>() != nullptr) return Act::atomic;
  if (request.as<op::Fence>() != nullptr) return Act::fence;
  if (request.as<op::Barrier>() != nullptr) return Act::barrier;
  if (request.as<op::WaitGroup>() != nullptr) return Act::group_wait;
  if (is_mbarrier_init(event)) return Act::init;
  if (is_arrival(event)) return Act::arrival;
  return request.is_mbarrier(model::is_wait) || is_cluster_wait(event) ? Act::wait : Act::other;
}

bool is_uniform(const Context& context, const Event& example) {
  bool has_other_thread = false;
  for (const Event& event : context.run.history.events) {
    if (event.request.site != example.request.site || block_of(event.thread) != block_of(example.thread)) continue;
    if (event.request.operands.address != example.request.operands.address || event.stored != example.stored)
      return false;
    has_other_thread |= event.thread != example.thread;
  }
  return has_other_thread;
}

Witness witness_of(const Context& context, const Event& event) {
  Witness witness{.act = act_of(event), .lines = own_lines(context.legend.stack(event.request.site))};
  if (witness.act >= Act::load && witness.act <= Act::wait) witness.scope = scope_of(event);
  if (witness.act == Act::plain_store || witness.act == Act::init) witness.is_uniform = is_uniform(context, event);
  return witness;
}

Witness witness_of(const Context& context, const Side& side) {
  if (side.event != nullptr) return witness_of(context, *side.event);
  Witness witness{.act = side.writes ? Act::plain_store : Act::plain_load,
                  .lines = own_lines(context.legend.stack(side.site))};
  if (side.scope) witness = {.act = side.writes ? Act::store : Act::load, .lines = witness.lines, .scope = *side.scope};
  if (side.is_async()) witness.act = side.agent == Agent::cp_async ? Act::cp_async : Act::bulk_copy;
  if (side.agent == Agent::wgmma) witness.act = Act::wgmma;
  return witness;
}

std::vector<Location> calls_of(const Context& context, const RaceSides& sides) {
  const auto line_of_call = [&](const Side& side) {
    const unsigned grid = context.grid_index(side.thread);
    // The host cannot wait for the device between two nodes.
    if (context.legend.is_graph_node(grid)) return Location{};
    if (context.legend.is_transfer(grid)) return context.legend.stack(side.site).front();
    const std::vector<Note> notes = context.legend.notes_on_grid(grid);
    return notes.empty() ? Location{} : notes.front().location;
  };
  if (context.grid_index(sides.earlier.thread) == context.grid_index(sides.later.thread)) return {};
  return {line_of_call(sides.later), line_of_call(sides.earlier)};
}

RaceEvidence evidence_of(const Context& context, const Race& race) {
  const RaceSides sides = sides_of(context, race);
  return {.fingerprint = symptom_of(context.legend, race).fingerprint,
          .sides = {witness_of(context, sides.earlier), witness_of(context, sides.later)},
          .apart = context.topology().common_scope(sides.earlier.thread, sides.later.thread),
          .is_in_one_warp = are_in_one_warp(sides.earlier.thread, sides.later.thread),
          .is_across_domains = context.topology().place_of(sides.earlier.thread).domain !=
                               context.topology().place_of(sides.later.thread).domain,
          .region = race.address.local().region,
          .is_of_floats = context.variable(race.address.local().region).element.kind == detail::Element::Kind::floating,
          .is_in_global_memory = !race.address.is_shared(),
          .calls = calls_of(context, sides)};
}

/// That of the first race, or else of the last operation that has a line.
Language language_of(const Context& context) {
  const std::vector<Race>& races = context.run.checker.races();
  if (!races.empty()) return context.legend.traits(races.front().later.site).language;
  for (const Event& event : context.run.history.events | std::views::reverse) {
    if (act_of(event) != Act::other) return context.legend.traits(event.request.site).language;
  }
  return Language::cuda;
}

}  // namespace

Evidence evidence_of(const Context& context) {
  constexpr std::size_t kMostRaces = 64;
  Evidence evidence{.widest_scope = context.topology().widest_scope(),
                    .is_of_ptx = context.legend.is_of_ptx(),
                    .language = language_of(context)};
  std::set<std::string> seen_races;
  for (const Race& race : context.run.checker.races()) {
    const bool is_new = seen_races.insert(symptom_of(context.legend, race).fingerprint).second;
    if (is_new && evidence.races.size() < kMostRaces) evidence.races.push_back(evidence_of(context, race));
  }
  std::set<std::pair<SiteId, Act>> seen;
  for (const Event& event : context.run.history.events) {
    const Act act = act_of(event);
    if (act < Act::load || act > Act::group_wait || !seen.emplace(event.request.site, act).second) continue;
    evidence.synchronization.push_back(witness_of(context, event));
  }
  return evidence;
}

}  // namespace gridlock::sim
