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
#include "cli/run_parts.hpp"
#include "cli/shipped.hpp"
#include "sim/report/text.hpp"
#include "sim/targets/ranks/ranks_target.hpp"

namespace gridlock::cli {
namespace {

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

void require_options_of_its_kind(const RunCommand& command) {
  const Options& options = command.options;
  const TargetKind kind = kind_of(command.target);
  if (kind != TargetKind::sources && kind != TargetKind::executable) {
    if (options.leaves_launches_out()) throw InputError("--kernel-name and --launch-count are only for programs");
    if (options.gpus != 1) throw InputError("--gpus is only for programs");
  }
}

ExitStatus check_and_report(const RunCommand& command) {
  const std::string trace_file = command.trace_file.empty() ? default_trace_file(command.target) : command.trace_file;
  require_no_overwrite(command, trace_file);
  require_options_of_its_kind(command);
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
    std::vector<Trace> traces;
    std::ranges::transform(report.explained, std::back_inserter(traces),
                           [&](const sim::Explained& each) { return trace_of(checkable, options, each); });
    return save_and_deliver(command, trace_file, traces, report);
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
