#include "sim/targets/program/endings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace gridlock::sim {

std::function<bool()> stop_after_asking(StopCondition condition, std::function<void()> ask) {
  return [condition = std::move(condition), ask = std::move(ask), to_answer = std::optional<Deadline>()]() mutable {
    if (!to_answer && condition()) {
      ask();
      to_answer.emplace(kTimeToAnswer);
    }
    return to_answer && to_answer->has_passed();
  };
}

bool was_ended_from_outside(const ProcessResult& process, const Options& options, std::string_view what,
                            RunResult& result) {
  constexpr std::array kSignalsFromOutside{SIGKILL, SIGINT, SIGTERM, SIGHUP};
  const bool was_killed =
      process.ending == ProcessResult::Ending::signalled && std::ranges::count(kSignalsFromOutside, process.code) != 0;
  // Ctrl-C also reaches a child that has not yet left our process group.
  if (process.ending == ProcessResult::Ending::out_of_time || (was_killed && is_interrupted(options))) {
    result.out_of_time = true;
    return true;
  }
  if (!was_killed) return false;
  result.inconclusive_reason = fmt::format("the {} {} from outside{}", what, describe_ending(process),
                                           process.code == SIGKILL ? ", perhaps for lack of memory" : "");
  result.is_unsupported = true;
  return true;
}

Finding ending_finding(const ProcessResult& process, std::string message, std::string fix) {
  return {.kind = FindingClass::assertion,
          .code = process.ending == ProcessResult::Ending::signalled ? "program-crashed" : "program-failed",
          .message = std::move(message),
          .fix = std::move(fix)};
}

}  // namespace gridlock::sim
