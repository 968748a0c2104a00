#include <algorithm>
#include <filesystem>
#include <iostream>

#include "cli/baseline_update.hpp"
#include "cli/commands.hpp"
#include "cli/interruption.hpp"
#include "cli/output.hpp"
#include "cli/run_parts.hpp"
#include "cli/tool.hpp"
#include "sim/os/libraries.hpp"
#include "sim/os/toolkit.hpp"
#include "sim/targets/program/checked_command.hpp"

namespace gridlock::cli {
namespace {

/// The runtime is that for the nvcc which a build would find.
std::vector<std::string> environment_of_command(std::optional<Device> device) {
  std::optional<unsigned> release;
  if (const auto nvcc = sim::nvcc_if_any()) release = sim::release_in(sim::version_of_nvcc(*nvcc));
  std::vector<std::string> entries = sim::environment_for(sim::find_stand_ins(release));
  std::ranges::move(environment_for_tools(device), std::back_inserter(entries));
  return entries;
}

/// It repeats the process by itself. Empty if `run` would not take its program, such as Python, or that is gone.
std::optional<Trace> trace_of_process(const sim::Descendant& process, const Options& options,
                                      sim::Explained explained) {
  if (process.command.empty()) return std::nullopt;
  if (process.is_fork) explained = {.finding = explained.finding};
  try {
    const Target target{.names = {process.executable},
                        .arguments = {process.command.begin() + 1, process.command.end()}};
    Trace trace = trace_of(prepare(target, options.device, STDOUT_FILENO), options, explained);
    trace.folder = process.folder;
    trace.target.names = {"." / std::filesystem::path(process.executable).lexically_proximate(process.folder)};
    return trace;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Puts the findings that have a trace first.
std::vector<Trace> traces_of(sim::CommandReport& checked, const Options& options) {
  std::vector<Finding>& findings = checked.report.findings;
  std::vector<Trace> traces;
  for (std::size_t index = 0; index < findings.size(); ++index) {
    const sim::Explained& explained = checked.report.explained[index];
    const auto origin = checked.origins.find(explained.finding.fingerprint);
    if (origin == checked.origins.end()) continue;
    std::optional<Trace> trace = trace_of_process(origin->second, options, explained);
    if (!trace) continue;
    const auto finding = findings.begin() + static_cast<std::ptrdiff_t>(index);
    std::rotate(findings.begin() + std::ssize(traces), finding, finding + 1);
    traces.push_back(*std::move(trace));
  }
  return traces;
}

}  // namespace

ExitStatus execute(const ExecCommand& command) {
  const RunCommand& run = command.run;
  const std::vector<std::string>& words = run.target.arguments;
  if (words.empty()) throw InputError("`exec` needs a command after --, as in `gridlock exec -- make test`");
  const std::string trace_file =
      run.trace_file.empty() ? std::filesystem::path(words.front()).stem().string() + ".trace" : run.trace_file;
  require_no_overwrite(run, trace_file);
  Options options = options_of(run);
  options.device = run.device.value_or(options.device);
  options.should_stop = was_interrupted;
  std::optional<BaselineUpdate> update;
  if (run.updates_baseline) update.emplace(run.baseline_file);

  stop_at_first_interruption();
  sim::CommandReport checked = sim::check_command({.words = words,
                                                   .environment = environment_of_command(run.device),
                                                   .output = program_output(run.outputs),
                                                   .may_launch_nothing = run.target.may_launch_nothing,
                                                   .is_timed_as_a_whole = command.has_timeout},
                                                  options);
  if (update) {
    checked.report.inconclusive_reason = checked.doubt;
    update->set_aside(checked.report);
    print_findings(update->found(), run.outputs);
    std::cerr << sim::printable(update->write(checked.report, options)) << '\n';
  }
  const std::vector<Trace> traces = traces_of(checked, options);
  return save_and_deliver(run, trace_file, traces, checked.report);
}

}  // namespace gridlock::cli
