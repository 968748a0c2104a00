#include <fmt/format.h>

#include <filesystem>

#include "cli/checkable.hpp"
#include "cli/commands.hpp"
#include "cli/containment.hpp"
#include "cli/interruption.hpp"
#include "cli/output.hpp"
#include "cli/trace.hpp"

namespace gridlock::cli {
namespace {

constexpr std::string_view kHostVaries =
    "; the host's code is probably not deterministic, so seed its random numbers and give it the same input";

bool has_host(const Trace& trace) {
  return kind_of(trace.target) == TargetKind::sources || kind_of(trace.target) == TargetKind::executable;
}

Report follow(const Checkable& checkable, const Trace& trace, const Options& options) {
  try {
    return checkable.check(options, [&](sim::Target& own, Options& /*options*/) {
      return sim::replay(own, {.place = trace.place, .fingerprint = trace.fingerprint});
    });
  } catch (const InputError& error) {
    // The program is the one that the trace was made from, so only what its host does can differ.
    if (!has_host(trace)) throw;
    return {.verdict = Verdict::inconclusive,
            .seed = options.seed,
            .inconclusive_reason = fmt::format("the run has left the trace: {}{}", error.what(), kHostVaries),
            .target = trace.target.names.front()};
  }
}

Report replay(const Trace& trace, const ReplayCommand& command) {
  const std::string& name = trace.target.names.front();
  const Checkable checkable = prepare(trace.target, trace.options.device, program_output(command.outputs));
  if (trace.can_tell_changes && checkable.identity != trace.program) {
    throw InputError(fmt::format("{} has changed since this trace was saved; run it again to get a new trace", name));
  }
  if (checkable.compiler != trace.compiler) {
    throw InputError(fmt::format("{} was built with nvcc {}, and this one is {}; run it again to get a new trace", name,
                                 trace.compiler, checkable.compiler));
  }
  Options options = trace.options;
  options.steps = command.options.steps;
  options.picture = !command.outputs.html_file.empty();
  options.timeout = command.options.timeout;
  options.should_stop = was_interrupted;
  options.tries_fixes = trace.fingerprint.empty();
  Report report = follow(checkable, trace, options);
  if (report.clean()) {
    report.verdict = Verdict::inconclusive;
    report.proved = false;
    report.inconclusive_reason = fmt::format("the schedule was followed, but it did not lead to {}{}",
                                             fmt::join(trace.finding_codes, ", "), has_host(trace) ? kHostVaries : "");
  }
  for (Finding& finding : report.findings) {
    if (!sim::shows(finding, {.fingerprint = trace.fingerprint}) || trace.fingerprint.empty()) continue;
    finding.fix = trace.fix;
    finding.fix_confirmed = trace.fix_confirmed;
    finding.schedule = trace.short_schedule;
  }
  return report;
}

/// A trace's paths count from here, or else from its own folder: if its target is not here, or if it is of a process
/// that `exec` saw in a folder below, where a file of the same name is another one.
class WorkingFolder {
 public:
  explicit WorkingFolder(const Trace& trace) {
    std::error_code error;
    const std::filesystem::path folder = trace.folder;
    const std::string& target = trace.target.names.front();
    const bool is_below =
        std::ranges::mismatch(before_, folder).in1 == before_.end() && std::filesystem::exists(folder / target, error);
    if (is_below || !std::filesystem::exists(target, error)) std::filesystem::current_path(folder, error);
  }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code error;
    std::filesystem::current_path(before_, error);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

ExitStatus replay_and_report(const Trace& trace, const ReplayCommand& command) {
  Report report;
  try {
    const WorkingFolder folder(trace);
    report = replay(trace, command);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", command.trace_file, error.what()));
  }
  return deliver(report, std::vector(report.findings.size(), replay_command(command.trace_file)), command.outputs);
}

}  // namespace

ExitStatus execute(const ReplayCommand& command) {
  require_no_overwrite(command.outputs, {command.trace_file});
  const Trace trace = load_trace(command.trace_file);
  stop_at_first_interruption();
  return reporting_unsupported(command.outputs, trace.options.seed, [&] {
    return safe_from(trace.target, [&] { return replay_and_report(trace, command); });
  });
}

}  // namespace gridlock::cli
