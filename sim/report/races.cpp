#include "sim/report/races.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "sim/report/languages.hpp"
#include "sim/report/race_async.hpp"
#include "sim/report/race_direct.hpp"
#include "sim/report/race_host.hpp"

namespace gridlock::sim {
namespace {

struct Diagnosis {
  Finding finding;
  const Race* race = nullptr;
  SiteId culprit = 0;
  std::string key{};  ///< Of its Symptom.
};

Diagnosis diagnose(const Context& context, const Race& race) {
  RaceSides sides = sides_of(context, race);
  put_host_after_its_work(context, sides);
  const auto by_cause = [&](Cause cause) {
    return Diagnosis{.finding = with_cause(context, sides, race_heading(context, race, sides), std::move(cause)),
                     .race = &race};
  };
  const auto by_chain = [&](ChainDiagnosis chain) {
    return Diagnosis{.finding = std::move(chain.finding), .race = &race, .culprit = chain.culprit};
  };
  if (auto cause = direct_cause(context, race, sides)) return by_cause(std::move(*cause));
  if (auto chain = diagnose_async(context, race, sides)) return by_chain(std::move(*chain));
  if (!route_between(context, sides)) {
    if (auto cause = cause_at_cluster_barrier(context, sides)) return by_cause(std::move(*cause));
  }
  if (auto chain = diagnose_by_chain(context, sides, race_heading(context, race, sides)))
    return by_chain(std::move(*chain));
  if (auto cause = missing_dependency_wait(context, sides)) return by_cause(std::move(*cause));
  return by_cause(cause_without_chain(context, sides));
}

bool has_async_side(const Context& context, const Race& race) {
  return race.later.copy || !context.topology().is_thread(race.earlier.actor);
}

/// The same broken link, or the same variable and an access in common.
bool has_same_cause(const Context& context, const Diagnosis& first, const Diagnosis& second) {
  const auto involves = [&](SiteId site) { return first.race->earlier.site == site || first.race->later.site == site; };
  if (first.key == second.key) return true;
  const bool same_code = first.finding.code == second.finding.code;
  if (same_code && first.culprit != 0 && first.culprit == second.culprit) return true;
  // A flag whose scope is too narrow races itself, as well as failing to order its data.
  const auto is_flag_of = [](const Diagnosis& flag, const Diagnosis& data) {
    return flag.race->earlier.site == data.culprit || flag.race->later.site == data.culprit;
  };
  if (same_code && (is_flag_of(first, second) || is_flag_of(second, first))) return true;
  // An unrolled pipeline makes one mistake at many pairs of lines.
  const bool is_same_pipeline =
      same_code && has_async_side(context, *first.race) && has_async_side(context, *second.race);
  return first.race->address.region == second.race->address.region &&
         (is_same_pipeline || involves(second.race->earlier.site) || involves(second.race->later.site));
}

void fold_into(const Context& context, Diagnosis& kept, const Race& race) {
  add_fingerprint(kept.finding, symptom_of(context.legend, race));
  for (const SiteId site : {race.earlier.site, race.later.site}) {
    Finding& finding = kept.finding;
    if (std::ranges::find(finding.locations, context.location(site)) != finding.locations.end()) continue;
    if (finding.roles.back().who != "also") finding.roles.push_back({.who = "also"});
    finding.roles.back().notes.push_back(
        context.note(site, fmt::format("races on {} too", context.element(race.address))));
    finding.locations.push_back(context.location(site));
  }
}

std::vector<Finding> report_races(const Context& context, bool warnings) {
  std::vector<Diagnosis> kept;
  std::map<std::tuple<RegionId, Location, Location>, std::size_t> explained;
  for (const Race& race : context.run.checker.races()) {
    if (race.is_warning() != warnings) continue;
    // Each diagnosis takes several passes over the history, and one line may be a hundred instructions.
    const auto lines = std::tuple(race.address.region, context.call_location(race.earlier.site),
                                  context.call_location(race.later.site));
    const Symptom symptom = symptom_of(context.legend, race);
    if (const auto known = explained.find(lines); known != explained.end() && has_async_side(context, race)) {
      add_fingerprint(kept[known->second].finding, symptom);
      continue;
    }
    Diagnosis diagnosis = diagnose(context, race);
    diagnosis.key = symptom.key;
    add_fingerprint(diagnosis.finding, symptom);
    diagnosis.finding = with_locations(std::move(diagnosis.finding));
    if (is_volatile_race(context, race) && !has_host_side(context, race))
      diagnosis.finding.why.insert(0, "`volatile` does not order accesses; ");
    const auto same =
        std::ranges::find_if(kept, [&](const Diagnosis& each) { return has_same_cause(context, each, diagnosis); });
    explained.emplace(lines, same - kept.begin());
    if (same == kept.end()) {
      kept.push_back(std::move(diagnosis));
    } else {
      fold_into(context, *same, race);
    }
  }
  std::vector<Finding> findings;
  for (Diagnosis& each : kept) {
    const Race& race = *each.race;
    explain_generated_code(context.legend, race, each.finding);
    context.identify(each.finding, symptom_of(context.legend, race),
                     {context.topology().owner_of(race.earlier.actor), race.later.thread});
    findings.push_back(with_locations(std::move(each.finding)));
  }
  return findings;
}

}  // namespace

std::vector<Finding> race_findings(const Context& context) {
  return report_races(context, false);
}

std::vector<Finding> race_warnings(const Context& context) {
  return report_races(context, true);
}

}  // namespace gridlock::sim
