#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/trace.hpp"
#include "gpu/scenarios/scenario.hpp"

namespace gridlock::cli {
namespace {

Report replay(const Trace& trace, const Options& requested) {
  const scenarios::Scenario& scenario = scenarios::find(trace.target);
  const scenarios::Program program = scenario.build(scenarios::settings_for(scenario, trace.assignments));
  if (gpu::identify_program(program.call, program.kernel, program.launch) != trace.program) {
    throw InputError(
        fmt::format("{} has changed since this trace was saved; run it again for a new one", trace.target));
  }
  Options options = trace.options;
  options.steps = requested.steps;
  options.timeout = requested.timeout;
  Report report = scenarios::check(program, ProgressBar(scenario.name).attached_to(options));
  if (report.clean()) {
    report.verdict = Verdict::inconclusive;
    report.inconclusive_reason =
        fmt::format("the schedule was followed, but it did not lead to {}", fmt::join(trace.finding_codes, ", "));
  }
  return report;
}

}  // namespace

ExitStatus execute(const ReplayCommand& command) {
  require_different_files(command.json_file, command.trace_file);
  const Trace trace = load_trace(command.trace_file);
  Report report;
  try {
    report = replay(trace, command.options);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", command.trace_file, error.what()));
  }
  return deliver(report, replay_command(command.trace_file), command.json_file);
}

}  // namespace gridlock::cli
