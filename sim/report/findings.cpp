#include "sim/report/findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/deadline.hpp"
#include "sim/report/consequences.hpp"
#include "sim/report/faults.hpp"
#include "sim/report/hang.hpp"
#include "sim/report/races.hpp"
#include "sim/report/stale.hpp"

namespace gridlock::sim {
namespace {

std::vector<Finding> with_chains(const Context& context, std::vector<Finding> findings) {
  for (Finding& finding : findings) {
    finding = context.with_chains(std::move(finding));
  }
  return findings;
}

std::vector<Finding> failures_of(const Context& context) {
  const Run& run = context.run;
  if (run.hangs()) return {hang_finding(context)};
  if (!run.broken_invariant.empty()) return {broken_invariant(run.broken_invariant)};
  std::vector<Finding> findings = race_findings(context);
  for (const Fault& fault : run.checker.faults()) {
    if (!fault.warning && !follows_another(run.checker, fault)) add_new(findings, {fault_finding(context, fault)});
  }
  return findings;
}

}  // namespace

Finding cooperative_launch_too_large(std::uint64_t blocks, std::string_view device, unsigned capacity) {
  return with_own_fingerprint(
      {.kind = FindingClass::misuse,
       .code = "cooperative-launch-too-large",
       .message = fmt::format("a cooperative launch needs all {} blocks resident, but the {} has room for {} of them",
                              blocks, device, capacity),
       .fix =
           fmt::format("launch at most {} and loop over the work, or use fewer threads, registers or bytes of shared "
                       "memory per block",
                       counted(capacity, "block")),
       .why = "a GPU refuses this launch with cudaErrorCooperativeLaunchTooLarge"});
}

Finding broken_invariant(const std::string& problem) {
  return with_own_fingerprint(
      {.kind = FindingClass::assertion,
       .code = "broken-invariant",
       .message = "the results break the invariant: " + problem,
       .fix = "step through the failing schedule, as a picture (`--html`) or as text (`--steps`), to see how they come "
              "about"});
}

bool is_same_fault(const Finding& first, const Finding& second) {
  const auto first_line = [](const Finding& finding) {
    return finding.locations.empty() ? Location{} : finding.locations.front();
  };
  const bool is_mirror = first.locations.size() > 1 && second.locations.size() > 1 &&
                         first.locations[0] == second.locations[1] && first.locations[1] == second.locations[0];
  return first.code == second.code && (is_mirror || first_line(first) == first_line(second));
}

void drop_warnings_that_findings_account_for(Report& report) {
  for (const Finding& finding : report.findings) {
    const auto is_named = [&](const Location& line) { return std::ranges::count(finding.locations, line) != 0; };
    std::erase_if(report.warnings, [&](const Finding& warning) {
      const bool are_races = finding.kind == FindingClass::race && warning.kind == FindingClass::race;
      if (is_same_fault(finding, warning)) return true;
      if (finding.kind == FindingClass::hang)
        return warning.code == "waits-for-unstarted-block" && warning.kernel == finding.kernel;
      return are_races && !warning.locations.empty() && std::ranges::all_of(warning.locations, is_named);
    });
  }
}

void add_new(std::vector<Finding>& known, const std::vector<Finding>& candidates) {
  for (const Finding& candidate : candidates) {
    const auto same = std::ranges::find_if(known, [&](const Finding& each) { return is_same_fault(each, candidate); });
    if (same == known.end()) {
      known.push_back(candidate);
    } else {
      add_fingerprints(*same, candidate);
    }
  }
}

void settle_verdict(Report& report) {
  if (!report.findings.empty()) {
    report.verdict = Verdict::findings;
    if (report.inconclusive_reason)
      report.unchecked.push_back("the check is incomplete: " + *report.inconclusive_reason);
    report.inconclusive_reason.reset();
  } else {
    report.verdict = report.inconclusive_reason ? Verdict::inconclusive : Verdict::clean;
  }
  if (!report.clean()) report.proved = false;
}

std::vector<Finding> findings_of(const Context& context) {
  std::vector<Finding> findings = with_chains(context, failures_of(context));
  const auto failure =
      std::ranges::find_if(findings, [](const Finding& finding) { return finding.kind != FindingClass::race; });
  const std::optional<Finding> stale = findings.empty() ? std::nullopt : stale_accesses_of(context);
  if (stale && failure != findings.end()) add_stale_accesses(*failure, *stale);
  if (stale && failure == findings.end()) add_stale_accesses_to_race(findings.front(), *stale);
  return findings;
}

std::vector<Symptom> symptoms_of(const Context& context, bool with_warnings) {
  const Run& run = context.run;
  std::vector<Symptom> symptoms;
  for (const Race& race : run.checker.races()) {
    if (with_warnings || !race.is_warning()) symptoms.push_back(symptom_of(context.legend, race));
  }
  for (const Fault& fault : run.checker.faults()) {
    if (fault.warning && !with_warnings) continue;
    symptoms.emplace_back(symptom_of(context.legend, fault)).follows_another =
        !fault.warning && follows_another(run.checker, fault);
  }
  if (run.cannot_finish()) symptoms.emplace_back(symptom_of_hang(context.legend, run)).follows_another = !run.hangs();
  if (!run.broken_invariant.empty()) symptoms.push_back(symptom_of(broken_invariant({})));
  return symptoms;
}

std::vector<Finding> warnings_of(const Context& context) {
  std::vector<Finding> warnings = race_warnings(context);
  for (const Fault& fault : context.run.checker.faults()) {
    if (fault.warning) warnings.push_back(fault_finding(context, fault));
  }
  return with_chains(context, std::move(warnings));
}

std::optional<std::string> doubt_about_races(const Context& context) {
  for (const Race& race : context.run.checker.races()) {
    if (race.idiom == Idiom::unclear_host_order) {
      return fmt::format("gridlock cannot tell whether the host's threads order the accesses at {} and {}",
                         context.line(race.earlier.site), context.line(race.later.site));
    }
    if (race.idiom != Idiom::unclear_volatile) continue;
    return fmt::format(
        "the volatile load at {} is not ordered with a store, and gridlock cannot tell whether it polls a flag or "
        "reads data",
        context.line(race.earlier.is_write() ? race.later.site : race.earlier.site));
  }
  return std::nullopt;
}

std::string what_is_pending(const Context& context) {
  const State& state = context.run.state;
  const auto thread =
      std::ranges::find_if(state.threads, [](const Thread& each) { return each.status == Status::runnable; });
  if (thread == state.threads.end()) return {};
  const Grid& grid = context.grid(thread->id);
  const SiteId site = thread->request.site;
  return fmt::format(", with {} still running{} and {} of {} finished", context.thread(thread->id),
                     site != 0 ? " at " + context.call(site) : "", grid.started - grid.resident,
                     counted(grid.blocks(), "block"));
}

std::optional<std::string> inconclusive_reason(const Context& context, const Options& options) {
  const Run& run = context.run;
  if (run.runaway) {
    const std::string where =
        run.runaway->line != 0 ? fmt::format("{}:{}", run.runaway->file, run.runaway->line) : "its start";
    return fmt::format("{} while a thread kept running from {} without touching memory or synchronizing",
                       why_time_is_up(options), where);
  }
  if (run.ending == Ending::out_of_time) return why_time_is_up(options) + what_is_pending(context);
  if (run.ending != Ending::out_of_steps) return doubt_about_races(context);
  return fmt::format(
      "a schedule used up its budget of {}{}; if the kernel needs more, raise `--max-steps`. gridlock cannot prove "
      "that a loop hangs if the loop counts its attempts",
      counted(run.state.steps, "step"), what_is_pending(context));
}

}  // namespace gridlock::sim
