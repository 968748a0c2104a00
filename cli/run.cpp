#include <algorithm>
#include <filesystem>
#include <iostream>

#include "cli/checkable.hpp"
#include "cli/commands.hpp"
#include "cli/litmus_run.hpp"
#include "cli/output.hpp"
#include "cli/trace.hpp"
#include "sim/report/suppression_file.hpp"
#include "sim/toolchain/unsupported.hpp"

namespace gridlock::cli {
namespace {

Trace trace_of(const Checkable& checked, const Options& options, const sim::ProgramReport& report) {
  Trace trace{.target = checked.target,
              .folder = std::filesystem::current_path(),
              .program = checked.identity,
              .compiler = checked.compiler,
              .options = options,
              .place = report.place,
              .finding_codes = std::vector<std::string>(report.findings.size())};
  if (!report.full_schedule.turns.empty() || report.full_schedule.literal)
    trace.options.schedule = report.full_schedule;
  std::ranges::transform(report.findings, trace.finding_codes.begin(), &Finding::code);
  return trace;
}

std::string default_trace_file(const Target& target) {
  std::string name = target.names.front();
  if (kind_of(target) != TargetKind::scenario) name = std::filesystem::path(name).stem();
  std::ranges::replace(name, '/', '-');
  return name + ".trace";
}

ExitStatus check_and_report(const RunCommand& command) {
  const std::string trace_file = command.trace_file.empty() ? default_trace_file(command.target) : command.trace_file;
  require_no_overwrite(command.outputs, {trace_file});
  require_no_overwrite(command.outputs, command.target.names);
  require_no_overwrite("the trace", trace_file, command.target.names);
  Options options = command.options;
  options.picture = !command.outputs.html_file.empty();
  if (!command.suppression_file.empty()) options.suppressions = sim::read_suppressions(command.suppression_file);
  const Checkable checkable = prepare(command.target, options.device, program_output(command.outputs));
  const sim::ProgramReport report = checkable.check(options, std::nullopt);
  if (report.findings.empty()) return deliver(report, "", command.outputs);

  try {
    save_trace(trace_file, trace_of(checkable, options, report));
  } catch (const InputError& error) {
    // The findings are worth more than the trace. Only a file that was asked for makes its loss an error.
    const ExitStatus status = deliver(report, "", command.outputs);
    if (!command.trace_file.empty()) throw;
    std::cerr << "note: " << error.what() << "; --trace names another file\n";
    return status;
  }
  return deliver(report, replay_command(trace_file), command.outputs);
}

}  // namespace

ExitStatus execute(const RunCommand& command) {
  if (kind_of(command.target) == TargetKind::litmus) return run_litmus_test(command);
  if (command.loop_bound) throw InputError("--loop-bound is only for litmus tests");
  try {
    return check_and_report(command);
  } catch (const sim::Unsupported& missing) {
    const Report report{
        .verdict = Verdict::inconclusive, .seed = command.options.seed, .inconclusive_reason = missing.what()};
    write_report_files(report, command.outputs);
    throw;
  }
}

}  // namespace gridlock::cli
