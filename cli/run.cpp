#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "cli/baseline_update.hpp"
#include "cli/checkable.hpp"
#include "cli/commands.hpp"
#include "cli/containment.hpp"
#include "cli/interruption.hpp"
#include "cli/litmus_run.hpp"
#include "cli/output.hpp"
#include "cli/shipped.hpp"
#include "cli/trace.hpp"
#include "sim/base/regex.hpp"
#include "sim/report/suppression_file.hpp"
#include "sim/report/text.hpp"
#include "sim/targets/ranks/ranks_target.hpp"

namespace gridlock::cli {
namespace {

Trace trace_of(const Checkable& checked, const Options& options, const sim::Explained& explained) {
  const Finding& finding = explained.finding;
  Trace trace{.target = checked.target,
              .folder = std::filesystem::current_path(),
              .program = checked.identity,
              .compiler = checked.compiler,
              .options = options,
              .place = explained.place,
              .finding_codes = {finding.code},
              .fingerprint = finding.fingerprint,
              .fix = finding.fix,
              .fix_confirmed = finding.fix_confirmed,
              .short_schedule = finding.schedule};
  const Schedule& schedule = explained.log.schedule;
  if (!schedule.turns.empty() || schedule.literal) trace.options.schedule = schedule;
  return trace;
}

/// "a.trace" for the first finding, then "a.2.trace" and so on.
std::string numbered(std::filesystem::path file, std::size_t index) {
  if (index == 0 || !std::filesystem::is_regular_file(file)) return file;
  return file.replace_extension(fmt::format("{}{}", index + 1, file.extension().string()));
}

std::string default_trace_file(const Target& target) {
  std::string name = target.names.front();
  if (kind_of(target) != TargetKind::scenario) name = std::filesystem::path(name).stem();
  std::ranges::replace(name, '/', '-');
  return name + ".trace";
}

std::string task_of(const Checkable& checkable, const Options& options) {
  const gpu::ProgramIdentity& program = checkable.identity;
  return sim::task_of(options,
                      fmt::format("{} {} {} {} {} {}", GRIDLOCK_VERSION, checkable.compiler, checkable.target.as_ptx,
                                  program.kernel, program.source_hash, program.inputs_hash));
}

void add_advice_on_time(Report& report, const Options& options, bool is_program) {
  const std::string why = sim::why_time_is_up(options);
  std::optional<std::string>& reason = report.inconclusive_reason;
  // An exhaustive search cannot tell an interruption from its timeout.
  if (reason && was_interrupted() && !reason->starts_with(why)) reason = fmt::format("{}: {}", why, *reason);
  if (!reason || was_interrupted() || !reason->starts_with(why)) return;
  *reason += fmt::format("; raise `--timeout`, or check less: {}a smaller input",
                         is_program ? "`--kernel-name`, `--launch-count` or " : "");
}

sim::SearchReport lead(const Checkable& checkable, Options options, sim::Ranks& ranks,
                       std::optional<BaselineUpdate>& update) {
  const std::string task = task_of(checkable, options);
  options.should_stop = was_interrupted;
  ranks.call_roll(task, was_interrupted);
  sim::SearchReport report = checkable.check(options, [&](sim::Target& own, Options& its_options) {
    sim::RanksTarget spread(own, ranks);
    sim::SearchReport first = sim::search(spread);
    return update ? update->search_to_the_end(std::move(first), own, its_options) : first;
  });
  if (report.clean()) ranks.call_roll(task, was_interrupted);
  add_advice_on_time(report, options, checkable.prints);
  return report;
}

ExitStatus save_and_deliver(const RunCommand& command, const std::string& trace_file, const Checkable& checked,
                            const Options& options, const sim::SearchReport& report) {
  std::vector<std::string> replays;
  try {
    for (const sim::Explained& explained : report.explained) {
      const std::string file = numbered(trace_file, replays.size());
      require_no_overwrite(command.outputs, {file});
      save_trace(file, trace_of(checked, options, explained));
      replays.push_back(replay_command(file));
    }
  } catch (const InputError& error) {
    // The findings are worth more than the trace. Only a file that was asked for makes its loss an error.
    const ExitStatus status = deliver(report, replays, command.outputs);
    if (!command.trace_file.empty()) throw;
    std::cerr << "note: " << sim::printable(error.what()) << "; use --trace to choose another file\n";
    return status;
  }
  return deliver(report, replays, command.outputs);
}

Options options_of(const RunCommand& command) {
  Options options = command.options;
  options.picture = !command.outputs.html_file.empty();
  if (!command.suppression_file.empty()) options.suppressions = sim::read_suppressions(command.suppression_file);
  if (!command.baseline_file.empty() && !command.updates_baseline) {
    options.baseline = fingerprints_in(read_baseline(command.baseline_file));
  }
  const TargetKind kind = kind_of(command.target);
  if (kind != TargetKind::sources && kind != TargetKind::executable) {
    if (options.leaves_launches_out()) throw InputError("--kernel-name and --launch-count are only for programs");
    if (options.gpus != 1) throw InputError("--gpus is only for programs");
  }
  [[maybe_unused]] const sim::Regex must_be_valid(options.kernel_name);
  return options;
}

ExitStatus check_and_report(const RunCommand& command) {
  const std::string trace_file = command.trace_file.empty() ? default_trace_file(command.target) : command.trace_file;
  require_no_overwrite(command.outputs, {trace_file});
  require_no_overwrite(command.outputs, command.target.names);
  require_no_overwrite("the trace", trace_file, command.target.names);
  require_no_overwrite(command.outputs, {command.baseline_file});
  require_no_overwrite("the trace", trace_file, {command.baseline_file});
  Options options = options_of(command);
  std::optional<BaselineUpdate> update;
  if (command.updates_baseline) update.emplace(command.baseline_file);
  const Checkable checkable = prepare(command.target, command.device, program_output(command.outputs));
  options.device = checkable.device.value_or(command.device.value_or(options.device));

  sim::Ranks ranks(sim::transport_under_mpirun(mpi_module()));
  options.jobs = ranks.jobs_for_each(options.jobs);
  if (!ranks.leads()) {
    checkable.with_target(options,
                          [&](sim::Target& own) { ranks.serve(task_of(checkable, options), sim::answerer_for(own)); });
    return ExitStatus::clean;
  }
  // Before the ranks are dismissed, since mpirun does not wait for that once one is lost.
  return reporting_unsupported(command.outputs, options.seed, [&] {
    const sim::SearchReport report = lead(checkable, options, ranks, update);
    if (update) {
      checkable.finish(update->found());
      print_findings(update->found(), command.outputs);
      std::cerr << sim::printable(update->write(report, options)) << '\n';
    }
    return save_and_deliver(command, trace_file, checkable, options, report);
  });
}

}  // namespace

ExitStatus execute(const RunCommand& command) {
  stop_at_first_interruption();
  if (kind_of(command.target) == TargetKind::litmus) return run_litmus_test(command);
  if (command.loop_bound) throw InputError("--loop-bound is only for litmus tests");
  return reporting_unsupported(command.outputs, command.options.seed,
                               [&] { return safe_from(command.target, [&] { return check_and_report(command); }); });
}

}  // namespace gridlock::cli
