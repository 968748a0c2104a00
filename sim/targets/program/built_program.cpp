#include "sim/targets/program/built_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <unordered_set>

#include "sim/base/deadline.hpp"
#include "sim/base/serialization.hpp"
#include "sim/program/failed_checks.hpp"
#include "sim/program/run_channel.hpp"
#include "sim/targets/program/descendants.hpp"
#include "sim/targets/program/endings.hpp"

namespace gridlock::sim {
namespace {

using ProcessEnding = ProcessResult::Ending;
using Briefing = std::tuple<std::uint64_t, std::string, std::string, std::string, bool>;

/// Page faults would take half the time of a schedule that starts every block at once. The first run does without,
/// since a virtual machine is slow to supply huge pages that no run has just given back.
constexpr const char* kHeapInHugePages =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4000000:glibc.malloc.mmap_threshold=30000000:"
    "glibc.malloc.trim_threshold=60000000";

Finding finding_for(const RunRequest& request, const ProcessResult& process) {
  const bool is_searched = request.options.schedule && request.options.schedule->literal;
  const std::string message = fmt::format(
      "the program {} under {}", describe_ending(process),
      is_searched ? "a schedule of the exhaustive search" : fmt::format("schedule {}", request.place.index));
  return ending_finding(process, message, {});
}

/// What tells one failed check of a program from another, for its fingerprint.
std::string circumstances_of(const RunRequest& request, const ProcessResult& process, const RunResult& result,
                             std::span<const std::string> command) {
  std::string_view when = request.place.index == 0 ? "at once" : "under another schedule";
  if (result.suppressed != 0) when = "after a fault that is set aside";
  return fmt::format("{} {} with {}", describe_ending(process), when, fmt::join(command.subspan(1), "\n"));
}

/// GoogleTest ends many lines with a time, such as "(3 ms)".
std::string without_timings(const std::string& line) {
  return line.ends_with(" ms)") || line.ends_with(" ms total)") ? line.substr(0, line.rfind('(')) : line;
}

/// The lines that the first run did not print. A test program gives its reason long before it ends, so they are the
/// first.
void attach_if_new(Finding& finding, std::string_view stream, const std::string& printed, const std::string& shown) {
  constexpr std::size_t kFirstLines = 16;
  constexpr std::size_t kLastLines = 4;
  constexpr std::size_t kLongestLine = 200;
  if (shown.starts_with(printed)) return;
  std::unordered_set<std::string> known;
  std::istringstream first_run(shown);
  for (std::string line; std::getline(first_run, line);) {
    known.insert(without_timings(line));
  }
  std::vector<std::string> news;
  std::istringstream this_run(printed);
  for (std::string line; std::getline(this_run, line);) {
    if (!known.contains(without_timings(line))) news.push_back(line.substr(0, kLongestLine));
  }
  if (news.empty()) return;
  if (news.size() > kFirstLines + kLastLines + 1) {
    news[kFirstLines] = "...";
    news.erase(news.begin() + kFirstLines + 1, news.end() - kLastLines);
  }
  finding.roles.push_back(
      {.who = fmt::format("under this schedule the program's {} was different, with these lines:\n    {}", stream,
                          fmt::join(news, "\n    "))});
}

void ask_for_huge_pages(std::vector<std::string>& environment) {
  const auto tunables =
      std::ranges::find_if(environment, [](const auto& each) { return each.starts_with("GLIBC_TUNABLES="); });
  if (tunables != environment.end()) tunables->insert(tunables->find('=') + 1, fmt::format("{}:", kHeapInHugePages));
}

/// In the program's first schedule they search their launches in place. In the others they vary as the program does.
RunRequest request_for_descendants(const RunRequest& request, bool is_first_run) {
  RunRequest theirs{.options = request.options,
                    .place = {.index = request.place.index, .expected_steps = request.place.expected_steps}};
  theirs.options.schedule.reset();
  theirs.options.exhaustive = false;
  if (request.place.index == 0 && (is_first_run || request.explains)) {
    theirs.in_place = request.in_place.value_or(SearchInPlace{});
    theirs.in_place->is_the_only_run = true;
  } else if (request.explains) {
    theirs.options.picture = true;  // It makes them log their events, with no focus to go by.
  }
  return theirs;
}

bool was_stopped(const RunRequest& request, const RunResult& result) {
  const bool has_finding =
      result.fails() || (result.in_place && !result.in_place->explained.empty() && request.options.fail_fast);
  return has_finding || result.inconclusive_reason || result.bad_input;
}

/// Whether any has used a device, and whether any has a finding.
struct DescendantsPart {
  bool has_any = false;
  bool has_finding = false;
};

DescendantsPart add_descendants(const Descendants& descendants, const RunRequest& request, const std::string& program,
                                RunResult& result) {
  std::vector<DescendantResult> all = descendants.channel().results();
  if (!result.inconclusive_reason && descendants.doubt_about_leftovers()) {
    result.inconclusive_reason = descendants.doubt_about_leftovers();
    result.is_unsupported = true;
  }
  if (all.empty()) return {};
  if (result.cost.launches == 0) result.proof.is_deterministic = true;
  if (request.in_place && !result.in_place) result.in_place = {.is_enough = true};
  judge_descendants(all, request.options, program);
  for (DescendantResult& each : all) {
    // A trace must repeat the program's run, and not the descendant's.
    for (Explained& found :
         each.result.in_place ? std::span(each.result.in_place->explained) : std::span<Explained>()) {
      found.place = {};
      found.log.schedule = {};
    }
    add_descendant(result, each.result);
  }
  return {.has_any = true, .has_finding = descendants.channel().has_finding()};
}

}  // namespace

Process BuiltProgram::process_for(const RunRequest& request, const RunChannel& channel, Descendants* descendants) {
  Process process{.command = settings_.command,
                  .environment = settings_.environment,
                  .time_limit = request.options.timeout + kTimeToAnswer,
                  .input = &input_,
                  .inherited = {{.ours = channel.descriptor(), .theirs = RunChannel::kChildDescriptor}}};
  process.environment.push_back(RunChannel::environment_entry());
  if (first_) {
    ask_for_huge_pages(process.environment);
  } else {
    process.echo_output = settings_.output;
    process.echo_errors = settings_.errors;
  }
  const auto ask_to_stop = [&channel, descendants] {
    channel.ask_to_stop();
    if (descendants != nullptr) descendants->channel().ask_to_stop();
  };
  process.should_stop = [&,
                         is_overdue = stop_after_asking([&] { return is_interrupted(request.options); }, ask_to_stop)] {
    return is_overdue() || (request.watch && request.watch(channel.coverage()));
  };
  if (descendants == nullptr) return process;
  process.environment.push_back(descendants->channel().environment_entry());
  // Those of a program that was cut short may be waiting for it.
  process.waits_for_others = [&, descendants] {
    return descendants->are_worth_waiting_for() && !request.place.last_epoch &&
           !channel.result().value_or(RunResult{}).inconclusive_reason;
  };
  return process;
}

RunResult BuiltProgram::run(const RunRequest& request) {
  RunRequest own = request;
  if (settings_.observe) own.in_place.reset();
  const RunChannel channel(own);
  std::optional<Descendants> descendants;
  if (settings_.may_start_processes) descendants.emplace(request_for_descendants(own, !first_));
  const ProcessResult ended = run_process(process_for(request, channel, descendants ? &*descendants : nullptr));
  if (!first_) first_ = {.index = request.place.index, .output = ended.output.text, .errors = ended.errors.text};

  const std::optional<RunResult> sent = channel.result();
  RunResult result = sent.value_or(RunResult{.proof = {.coverage = channel.coverage()}});
  const bool is_unsupported = result.is_unsupported;
  const DescendantsPart others = descendants && !request.place.last_epoch
                                     ? add_descendants(*descendants, own, settings_.command.front(), result)
                                     : DescendantsPart{};
  if (!was_stopped(request, result) && !others.has_finding) {
    judge_ending(request, ended, sent || (others.has_any && !channel.has_launched()), result);
  } else if (ended.ending == ProcessEnding::out_of_time && !is_unsupported) {
    // A result that was sent after a warning gives a reason that is only a guess at how the program will end.
    result.out_of_time = true;
  }
  if (ended.ending == ProcessEnding::out_of_time && result.pending.empty())
    result.pending = ", while the host's own code was running";
  if (result.findings.empty()) {
    if (settings_.observe && !result.fails()) settings_.observe(request, ended);
  } else if (request.place.index != first_->index) {
    attach_if_new(result.findings.front(), "output", ended.output.text, first_->output);
    attach_if_new(result.findings.front(), "standard error", ended.errors.text, first_->errors);
  }
  return result;
}

std::string BuiltProgram::briefing() {
  const FirstRun first = first_.value_or(FirstRun{});
  const InputSpool::Spooled input = input_.spooled();
  return encoded(Briefing{first.index, first.output, first.errors, input.bytes, input.has_ended});
}

void BuiltProgram::follow(const std::string& briefing) {
  auto [index, output, errors, input, input_has_ended] = decoded<Briefing>(briefing);
  first_ = {.index = index, .output = std::move(output), .errors = std::move(errors)};
  input_.replace({.bytes = std::move(input), .has_ended = input_has_ended});
}

void BuiltProgram::judge_ending(const RunRequest& request, const ProcessResult& process, bool has_result,
                                RunResult& result) const {
  if (was_ended_from_outside(process, request.options, "program", result)) return;
  if (process.ending != ProcessEnding::exited || (process.code != 0 && !settings_.may_exit_with_any_status)) {
    add_failed_check(finding_for(request, process), circumstances_of(request, process, result, settings_.command),
                     request, result);
  } else if (!has_result) {
    result.inconclusive_reason =
        "gridlock's runtime sent no result: no kernel ran, or the program ended by `_exit` or `exec`";
    result.is_unsupported = true;
  }
}

}  // namespace gridlock::sim
