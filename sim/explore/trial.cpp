#include "sim/explore/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "sim/check/run.hpp"

namespace gridlock::sim {
namespace {

Symptoms symptoms_of(const Run& run, bool with_warnings) {
  Symptoms symptoms;
  for (const Race& race : run.checker.races()) {
    const auto [first, second] = std::minmax(race.earlier.site, race.later.site);
    if (with_warnings || !race.is_warning()) symptoms.insert(fmt::format("race of {} and {}", first, second));
  }
  for (const Fault& fault : run.checker.faults()) {
    const bool counts = fault.warning ? with_warnings : !run.checker.may_follow_from_race(fault);
    if (counts) symptoms.insert(fmt::format("fault {} at {}", static_cast<int>(fault.violation), fault.site));
  }
  if (run.hangs()) symptoms.insert("hang");
  if (!run.broken_invariant.empty()) symptoms.insert("broken invariant");
  return symptoms;
}

}  // namespace

Trial trial_of(const Run& run, Schedule followed, bool with_warnings) {
  constexpr std::uint64_t kLeastWork = 1000;
  return {.symptoms = symptoms_of(run, with_warnings),
          .followed = std::move(followed),
          .preemptions = run.history.preemptions,
          .stale_accesses = run.history.stale_accesses,
          .operations = run.history.operations,
          .work = run.ending == Ending::out_of_time ? std::numeric_limits<std::uint64_t>::max()
                                                    : std::max(run.state.steps + run.state.plain_accesses, kLeastWork)};
}

}  // namespace gridlock::sim
