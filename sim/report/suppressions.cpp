#include "sim/report/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

#include "sim/report/faults.hpp"
#include "sim/report/race_direct.hpp"
#include "sim/report/symptom.hpp"

namespace gridlock::sim {
namespace {

bool names(const Suppression& suppression, const Location& location) {
  const auto fits = [&](const std::string& pattern) { return fnmatch(pattern.c_str(), location.file.c_str(), 0) == 0; };
  const bool is_file = location.file == suppression.file || fits(suppression.file) || fits("*/" + suppression.file);
  return is_file && (suppression.line == 0 || suppression.line == location.line);
}

}  // namespace

bool can_be_suppressed(std::string_view kind) {
  constexpr auto kKinds = std::to_array<std::string_view>({"race",
                                                           "same-value-writes",
                                                           "relaxed-handoff",
                                                           "read-only-cache",
                                                           "unread-stores",
                                                           "plain-load-before-cas",
                                                           "sub-word-atomic",
                                                           "map-edit-without-syncwarp",
                                                           "reserved-memory-race",
                                                           "acquire-through-shuffle",
                                                           "missing-proxy-fence",
                                                           "uninitialised-read",
                                                           "shuffle-from-missing-lane",
                                                           "uninitialised-exchange",
                                                           "mbarrier-reinitialised",
                                                           "mbarrier-phase-never-tested",
                                                           "mbarrier-token-too-old",
                                                           "launch-refused",
                                                           "copy-refused",
                                                           "call-refused",
                                                           "copy-to-own-block",
                                                           "cp-async-without-proxy-fence",
                                                           "narrow-remote-arrival",
                                                           "sibling-wgmma",
                                                           "copy-outlives-block",
                                                           "different-syncthreads",
                                                           "waits-for-unstarted-block",
                                                           "miscompiled-atomic",
                                                           "unclear-volatile",
                                                           "unclear-host-order"});
  return std::ranges::find(kKinds, kind) != kKinds.end();
}

bool is_suppressed(std::span<const Suppression> suppressions, std::string_view kind,
                   std::span<const Location> locations) {
  return std::ranges::any_of(suppressions, [&](const Suppression& suppression) {
    return suppression.kind == kind &&
           std::ranges::any_of(locations, [&](const Location& location) { return names(suppression, location); });
  });
}

Checker::Advice advice_from(const Legend& legend, const Options& options) {
  Checker::Advice advice{.fail_fast = options.fail_fast};
  if (legend.is_of_ptx()) {
    advice.traits = [&](SiteId site) { return legend.traits(site); };
    advice.is_reserved = [&](Address address) {
      return address.is_shared() && legend.variable(address.region).is_reserved;
    };
  }
  if (options.suppressions.empty() && !options.may_set_faults_aside()) return advice;
  const auto covers = [&](std::string_view kind, SiteId site) {
    return site != 0 && is_suppressed(options.suppressions, kind, legend.stack(site));
  };
  const auto is_in_baseline = [&](const auto& problem) {
    return !options.baseline.empty() && options.baseline.contains(symptom_of(legend, problem).fingerprint);
  };
  advice.suppresses_race = [covers, is_in_baseline, &legend](const Race& race) {
    const auto covers_either = [&](std::string_view kind) {
      return covers(kind, race.earlier.site) || covers(kind, race.later.site);
    };
    return covers_either("race") || (race.is_warning() && covers_either(warning_code(race))) || is_in_baseline(race) ||
           (!legend.is_checked(race.earlier.actor) && !legend.is_checked(race.later.thread));
  };
  advice.suppresses_fault = [covers, is_in_baseline, &legend](const Fault& fault) {
    const std::string_view code = code_of(fault.violation);
    return (fault.goes_on() && (covers(code, fault.site) || (fault.other && covers(code, fault.other->site)))) ||
           is_in_baseline(fault) || !legend.is_checked(fault.thread);
  };
  return advice;
}

}  // namespace gridlock::sim
