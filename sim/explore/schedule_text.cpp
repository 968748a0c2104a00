// Schedules as text: turns such as `t0*2 t1 b1.t0*1?1 copy0`, separated by white space.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <ostream>

#include "gridlock/schedule.hpp"

namespace gridlock {
namespace {

/// If `text` starts with `prefix` and a number, takes both.
template <class Number>
bool take(std::string_view& text, std::string_view prefix, Number& number) {
  if (!text.starts_with(prefix)) return false;
  const auto [end, error] = std::from_chars(text.data() + prefix.size(), text.data() + text.size(), number);
  if (error != std::errc{}) return false;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return true;
}

std::optional<Turn> parse_turn(std::string_view text) {
  Turn turn;
  if (unsigned copy = 0; take(text, "copy", copy)) {
    turn.copy = copy;
  } else {
    if (!take(text, take(text, "b", turn.thread.block) ? ".t" : "t", turn.thread.thread)) return std::nullopt;
    if (take(text, "*", turn.steps) && turn.steps == 0) return std::nullopt;
    take(text, "?", turn.choice);
  }
  return text.empty() ? std::optional(turn) : std::nullopt;
}

}  // namespace

Schedule Schedule::parse(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  constexpr std::size_t kLongestQuote = 40;
  Schedule schedule;
  for (std::size_t start = text.find_first_not_of(kSpace); start != std::string_view::npos;) {
    const std::string_view word = text.substr(start, text.find_first_of(kSpace, start) - start);
    const std::optional<Turn> turn = parse_turn(word);
    if (!turn) {
      throw InputError(
          fmt::format("turn {} of the schedule, `{}`, is not of the form [bBLOCK.]tTHREAD[*STEPS][?CHOICE] or copyN",
                      schedule.turns.size() + 1, word.substr(0, kLongestQuote)));
    }
    schedule.turns.push_back(*turn);
    start = text.find_first_not_of(kSpace, start + word.size());
  }
  return schedule;
}

std::string to_string(const Schedule& schedule) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (const Turn& turn : schedule.turns) {
    if (!text.empty()) text += ' ';
    if (turn.copy) {
      fmt::format_to(out, "copy{}", *turn.copy);
      continue;
    }
    if (turn.thread.block != 0) fmt::format_to(out, "b{}.", turn.thread.block);
    fmt::format_to(out, "t{}", turn.thread.thread);
    if (turn.steps != 0) fmt::format_to(out, "*{}", turn.steps);
    if (turn.choice != 0) fmt::format_to(out, "?{}", turn.choice);
  }
  return text;
}

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
  return out << '"' << to_string(schedule) << '"';
}

}  // namespace gridlock
