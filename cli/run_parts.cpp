#include "cli/run_parts.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <iostream>

#include "cli/output.hpp"

namespace gridlock::cli {
namespace {

/// "a.trace" for the first finding, then "a.2.trace" and so on.
std::string numbered(std::filesystem::path file, std::size_t index) {
  if (index == 0 || !std::filesystem::is_regular_file(file)) return file;
  return file.replace_extension(fmt::format("{}{}", index + 1, file.extension().string()));
}

}  // namespace

void require_no_overwrite(const RunCommand& command, const std::string& trace_file) {
  require_no_overwrite(command.outputs, {trace_file});
  require_no_overwrite(command.outputs, command.target.names);
  require_no_overwrite("the trace", trace_file, command.target.names);
  require_no_overwrite(command.outputs, {command.baseline_file});
  require_no_overwrite("the trace", trace_file, {command.baseline_file});
}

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

ExitStatus save_and_deliver(const RunCommand& command, const std::string& trace_file, const std::vector<Trace>& traces,
                            const Report& report) {
  std::vector<std::string> replays;
  try {
    for (const Trace& trace : traces) {
      const std::string file = numbered(trace_file, replays.size());
      require_no_overwrite(command.outputs, {file});
      save_trace(file, trace);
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

}  // namespace gridlock::cli
