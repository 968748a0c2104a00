#include "sim/targets/program/checked_command.hpp"

#include <fmt/format.h>

#include <limits>

#include "sim/program/only_run.hpp"
#include "sim/targets/program/descendants.hpp"
#include "sim/targets/program/endings.hpp"

namespace gridlock::sim {
namespace {

/// `gridlock run` would run such a program again.
void note_what_needs_a_rerun(DescendantResult& each) {
  RunResult& result = each.result;
  if (result.cost.launches == 0 || result.inconclusive_reason || !findings_in(result).empty()) return;
  const std::string name = name_of(each.process);
  if (result.in_place && !result.in_place->is_enough) {
    result.unchecked.push_back(
        fmt::format("some launches of {} got only one schedule; `gridlock run` tries more", name));
  } else if (!result.variants.empty()) {
    result.unchecked.push_back(fmt::format(
        "other schedules gave {} other results, which its own check did not see; `gridlock run` tries those", name));
  }
}

void judge_command(const CheckedCommand& command, const ProcessResult& ended, const Options& options,
                   RunResult& result) {
  const std::string how = fmt::format("the command {}", describe_ending(ended));
  const bool is_accounted_for = result.inconclusive_reason || !findings_in(result).empty();
  if (ended.ending == ProcessResult::Ending::out_of_time && options.fail_fast && !findings_in(result).empty()) {
    result.inconclusive_reason = "`--fail-fast` ended the command";
  } else if (was_ended_from_outside(ended, options, "command", result)) {
    if (result.out_of_time) result.inconclusive_reason = why_time_is_up(options) + " before the command ended";
  } else if (!ended.succeeded() && is_accounted_for) {
    result.unchecked.push_back(how);
  } else if (!ended.succeeded()) {
    Finding failure = ending_finding(ended, result.cost.launches == 0 ? how + " before any kernel ran" : how,
                                     "gridlock found no fault that explains this, so look at the command's own output");
    const std::string detail = fmt::format("{} with {}", how, fmt::join(command.words, "\n"));
    if (!result.add_finding(std::move(failure), options, detail)) result.unchecked.emplace_back(kResultsAreNotChecked);
  }
  if (result.cost.launches == 0 && !command.may_launch_nothing && !result.inconclusive_reason && ended.succeeded())
    result.inconclusive_reason = "no kernel ran under the command, so nothing was checked";
}

ProcessResult run_command(const CheckedCommand& command, const Options& options, Descendants& descendants) {
  const Deadline::Seconds forever(std::numeric_limits<double>::infinity());
  const Deadline deadline(command.is_timed_as_a_whole ? options.timeout : forever, options.should_stop);
  const DescendantChannel& channel = descendants.channel();
  const auto is_overdue = stop_after_asking([&] { return deadline.has_passed(); }, [&] { channel.ask_to_stop(); });
  InputSpool input;
  Process process{.command = command.words,
                  .environment = command.environment,
                  .time_limit = forever,
                  .input = &input,
                  .echo_output = command.output,
                  .echo_errors = STDERR_FILENO,
                  .should_stop = [&] { return is_overdue() || (options.fail_fast && channel.has_finding()); },
                  .waits_for_others = [&] { return descendants.are_worth_waiting_for(); }};
  process.environment.push_back(channel.environment_entry());
  return run_process(process);
}

}  // namespace

CommandReport check_command(const CheckedCommand& command, const Options& options) {
  if (!(options.timeout.count() > 0)) throw InputError("the timeout must be above 0");
  Descendants descendants({.options = options,
                           .logs_schedule = options.steps,
                           .in_place = {{.schedules = options.schedules,
                                         .jobs = options.jobs,
                                         .shrink = options.shrink,
                                         .tries_fixes = options.tries_fixes,
                                         .is_the_only_run = true}}});
  const ProcessResult ended = run_command(command, options, descendants);
  std::vector<DescendantResult> all = descendants.channel().results();
  judge_descendants(all, options);

  CommandReport checked;
  RunResult whole{.in_place = SearchedInPlace{}};
  std::size_t launchers = 0;
  for (DescendantResult& each : all) {
    note_what_needs_a_rerun(each);
    add_descendant(whole, each.result);
    for (const Explained& found : findings_in(each.result)) {
      checked.origins.emplace(found.finding.fingerprint, each.process);
    }
    if (each.result.cost.launches != 0 && launchers++ == 0) whole.log = std::move(each.result.log);
  }
  if (!whole.inconclusive_reason) whole.inconclusive_reason = descendants.doubt_about_leftovers();
  judge_command(command, ended, options, whole);
  checked.doubt = whole.inconclusive_reason;
  const std::string target = fmt::format("{} {} under `{}`", launchers, launchers == 1 ? "process" : "processes",
                                         fmt::join(command.words, " "));
  checked.report = report_of_only_run(std::move(whole), options, target);
  return checked;
}

}  // namespace gridlock::sim
