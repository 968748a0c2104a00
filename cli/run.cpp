#include <fmt/core.h>

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/trace.hpp"
#include "gpu/scenarios/scenario.hpp"

namespace gridlock::cli {
namespace {

Trace trace_of(const RunCommand& command, const scenarios::Settings& settings, const scenarios::Program& program,
               const Report& report) {
  Trace trace{.target = command.target,
              .assignments = {},
              .program = gpu::identify_program(program.call, program.kernel, program.launch),
              .options = command.options,
              .finding_codes = std::vector<std::string>(report.findings.size())};
  for (const auto& [name, value] : settings) {
    trace.assignments.push_back(fmt::format("{}={}", name, value));
  }
  trace.options.schedule = report.full_schedule;
  std::ranges::transform(report.findings, trace.finding_codes.begin(), &Finding::code);
  return trace;
}

std::string default_trace_file(std::string target) {
  std::ranges::replace(target, '/', '-');
  return target + ".trace";
}

}  // namespace

ExitStatus execute(const RunCommand& command) {
  const scenarios::Scenario& scenario = scenarios::find(command.target);
  const scenarios::Settings settings = scenarios::settings_for(scenario, command.assignments);
  const scenarios::Program program = scenario.build(settings);
  const std::string trace_file = command.trace_file.empty() ? default_trace_file(command.target) : command.trace_file;
  require_different_files(command.json_file, trace_file);
  const Report report = scenarios::check(program, ProgressBar(scenario.name).attached_to(command.options));
  if (report.findings.empty()) return deliver(report, "", command.json_file);

  try {
    save_trace(trace_file, trace_of(command, settings, program, report));
  } catch (const InputError& error) {
    // The findings are worth more than the trace. Only a file that was asked for makes its loss an error.
    const ExitStatus status = deliver(report, "", command.json_file);
    if (!command.trace_file.empty()) throw;
    std::cerr << "note: " << error.what() << "; --trace names another file\n";
    return status;
  }
  return deliver(report, replay_command(trace_file), command.json_file);
}

}  // namespace gridlock::cli
