#include "sim/targets/tensors/stream_findings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/report/context.hpp"
#include "sim/report/phrases.hpp"
#include "sim/report/source_lines.hpp"
#include "sim/report/suppressions.hpp"

namespace gridlock::sim::tensors {
namespace {

void note_lines(Role& role, const CallStack& lines, std::string text, std::string remark = {}) {
  if (lines.empty()) return;
  Note& note =
      role.notes.emplace_back(Note{.location = lines.front(), .text = std::move(text), .remark = std::move(remark)});
  std::transform(lines.begin() + 1, lines.end(), std::back_inserter(note.callers),
                 [](const Location& line) { return Frame{.location = line}; });
}

std::string place_of(const User& user) {
  if (!user.position) return "on the host";
  if (user.is_before_its_wait) return "launched to overlap the work before it";
  return user.position->stream == 0 ? "in the default stream" : "in a side stream";
}

Role role_of(const Use& use, unsigned number, std::string remark) {
  const User& user = *use.user;
  const std::string_view verb = use.is_write ? "writes" : "reads";
  Role role{.who = fmt::format("{}: `{}`, {}", use.is_write ? "writer" : "reader", user.call.name, place_of(user))};
  note_lines(role, user.is_kernel ? use.kernel_lines : user.call.lines, fmt::format("({}) {} it", number, verb),
             std::move(remark));
  if (user.is_kernel) note_lines(role, user.call.lines, fmt::format("launches `{}`", user.call.name));
  return role;
}

Role allocation_of(const Storage& storage) {
  Role role{.who = "its allocation"};
  note_lines(role, storage.made_by.lines, "allocates " + counted(storage.bytes.size(), "byte"));
  return role;
}

void explain(const StreamRace& race, Finding& finding) {
  if (!race.later.user->position) {
    finding.code = "unsynchronized-host";
    finding.why = "(1) is asynchronous, and the host does not wait for it before (2)";
    finding.fix = "call `synchronize()` on its stream or on an event, or `torch.cuda.synchronize()`, before (2)";
  } else if (race.later.user->is_before_its_wait) {
    finding.code = "missing-dependency-wait";
    finding.why = "(2) is in a dependent launch, which may start before (1) is visible, and it has not waited yet";
    finding.fix = "call `tl.extra.cuda.gdc_wait()` before (2), or launch without `launch_pdl`";
  } else if (race.is_after_free) {
    finding.code = "unordered-streams";
    finding.why = "(1) uses a tensor that has since been freed, and torch may give its memory to the tensor of (2)";
    finding.fix = "call `record_stream` on the first tensor with the stream of (1), or keep it until that is done";
  } else {
    finding.code = "unordered-streams";
    finding.why = "they are in different streams, and no event or wait on the host orders the two";
    finding.fix = "put both in one stream, or make the stream of (2) wait with `wait_stream` or `wait_event`";
  }
}

/// A baseline must not hide a race of the same line with other work.
std::string identity_of(const Use& use) {
  const CallStack& lines = use.user->is_kernel ? use.kernel_lines : use.user->call.lines;
  return fmt::format(" {} {}", use.user->call.name, lines.empty() ? "" : SourceLines().name_of(lines.front()));
}

}  // namespace

void add_race(const StreamRace& race, const Options& options, RunResult& result) {
  const Use& earlier = race.clash.earlier;
  const User& later = *race.later.user;
  Finding finding{.kind = FindingClass::race,
                  .message = fmt::format("data race on byte {} of {}, between `{}` and `{}`", race.clash.offset,
                                         race.name.empty() ? "a tensor's storage" : fmt::format("`{}`", race.name),
                                         earlier.user->call.name, later.call.name),
                  .roles = {role_of(earlier, 1, ""), role_of(race.later, 2, "nothing orders this after (1)"),
                            allocation_of(race.storage)},
                  .kernel = later.is_kernel ? later.call.name : ""};
  explain(race, finding);
  finding = with_locations(std::move(finding));
  if (is_suppressed(options.suppressions, "race", finding.locations)) {
    ++result.suppressed;
  } else if (earlier.user->shares_an_atomic_with(later)) {
    result.inconclusive_reason = fmt::format(
        "`{}` and `{}` are in different streams and share both data and atomics; launches that synchronize with one "
        "another through memory are not supported",
        earlier.user->call.name, later.call.name);
  } else {
    result.add_finding(std::move(finding), options, identity_of(earlier) + identity_of(race.later));
  }
}

void add_unwritten_read(const Storage& storage, std::uint64_t offset, const Call& reader, const Options& options,
                        RunResult& result) {
  Role role{.who = fmt::format("reader: `{}`", reader.name)};
  note_lines(role, reader.lines, "reads them");
  const Finding warning = with_locations(
      {.kind = FindingClass::memory,
       .code = "unwritten-bytes-copied",
       .message = fmt::format("`{}` reads bytes that nothing wrote, from offset {} of a storage", reader.name, offset),
       .fix = "write every element that is read, or read only what was written; a grid that is rounded down is a "
              "common cause",
       .roles = {std::move(role), allocation_of(storage)}});
  if (is_suppressed(options.suppressions, warning.code, warning.locations)) {
    ++result.suppressed;
  } else {
    result.add_warning(warning, options);
  }
}

}  // namespace gridlock::sim::tensors
