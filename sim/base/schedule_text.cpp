// Schedules as text: turns such as `t0*2 t1 b1.t0*1?1 t1*1~2 copy0`, and a few words, separated by white space.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>
#include <ostream>
#include <utility>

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
    take(text, "?", turn.choice);
    take(text, "~", turn.stale);
  } else {
    if (!take(text, take(text, "b", turn.thread.block) ? ".t" : "t", turn.thread.thread)) return std::nullopt;
    if (take(text, "*", turn.steps) && turn.steps == 0) return std::nullopt;
    const bool has_choice = take(text, "?", turn.choice);
    if (take(text, "~", turn.stale) && !has_choice) take(text, "?", turn.choice);
  }
  return text.empty() ? std::optional(turn) : std::nullopt;
}

class ScheduleReader {
 public:
  Schedule read(std::string_view text) {
    constexpr std::string_view kSpace = " \t\r\n";
    for (std::size_t start = text.find_first_not_of(kSpace); start != std::string_view::npos;) {
      word_ = text.substr(start, text.find_first_of(kSpace, start) - start);
      read_word();
      start = text.find_first_not_of(kSpace, start + word_.size());
    }
    return std::move(schedule_);
  }

 private:
  [[noreturn]] void refuse(std::string_view problem) const {
    constexpr std::size_t kLongestQuote = 40;
    throw InputError(fmt::format("entry {} of the schedule, `{}`, {}", schedule_.turns.size() + 1,
                                 word_.substr(0, kLongestQuote), problem));
  }

  void read_word() {
    std::string_view rest = word_;
    if (word_ == "literal") {
      schedule_.literal = true;
    } else if (word_ == "fill") {
      schedule_.fills_barriers = true;
    } else if (word_ == "loop") {
      if (schedule_.loop_start) refuse("begins a second loop");
      schedule_.loop_start = schedule_.turns.size();
    } else if (word_.starts_with("starts=")) {
      read_list("starts=", "blocks", schedule_.block_starts);
    } else if (word_.starts_with("calls=")) {
      read_list("calls=", "threads", schedule_.host_calls);
    } else if (take(rest, "epoch", epoch_)) {
      if (!rest.empty()) refuse("is not of the form epochN");
    } else if (std::optional<Turn> turn = parse_turn(word_)) {
      turn->epoch = epoch_;
      schedule_.turns.push_back(*turn);
    } else {
      refuse(
          "is not of the form [bBLOCK.]tTHREAD[*STEPS][?CHOICE][~STALE] or copyN[?1][~STALE], "
          "nor literal, fill, loop, epochN, starts=BLOCKS or calls=THREADS");
    }
  }

  void read_list(std::string_view name, std::string_view items, std::vector<unsigned>& list) {
    constexpr std::size_t kMostItems = std::size_t{1} << 26;
    std::string_view rest = word_;
    for (std::string_view prefix = name; !rest.empty(); prefix = ",") {
      unsigned item = 0;
      if (!take(rest, prefix, item)) refuse(fmt::format("is not a list of {} such as {}7-4,0", items, name));
      unsigned last = item;
      take(rest, "-", last);
      if (list.size() + (std::max(item, last) - std::min(item, last)) >= kMostItems) {
        refuse(fmt::format("lists more than {} {}", kMostItems, items));
      }
      list.push_back(item);
      while (item != last) {
        list.push_back(item < last ? ++item : --item);
      }
    }
  }

  Schedule schedule_;
  std::string_view word_;
  unsigned epoch_ = 0;
};

void write_list(std::string_view name, const std::vector<unsigned>& list, std::string& text) {
  for (std::size_t first = 0; first < list.size();) {
    const auto difference = [&](std::size_t at) { return std::int64_t{list[at + 1]} - list[at]; };
    std::size_t last = first;
    while (last + 1 < list.size() && std::abs(difference(last)) == 1 && difference(last) == difference(first)) {
      ++last;
    }
    fmt::format_to(std::back_inserter(text), "{}{}", first == 0 ? name : ",", list[first]);
    if (last != first) fmt::format_to(std::back_inserter(text), "-{}", list[last]);
    first = last + 1;
  }
}

void write_turn(const Turn& turn, std::string& text) {
  const auto out = std::back_inserter(text);
  text += ' ';
  if (turn.copy) {
    fmt::format_to(out, "copy{}", *turn.copy);
  } else {
    if (turn.thread.block != 0) fmt::format_to(out, "b{}.", turn.thread.block);
    fmt::format_to(out, "t{}", turn.thread.thread);
    if (turn.steps != 0) fmt::format_to(out, "*{}", turn.steps);
  }
  if (turn.choice != 0) fmt::format_to(out, "?{}", turn.choice);
  if (turn.stale != 0) fmt::format_to(out, "~{}", turn.stale);
}

}  // namespace

Schedule Schedule::parse(std::string_view text) {
  return ScheduleReader().read(text);
}

std::string to_string(const Schedule& schedule) {
  std::string text = schedule.literal ? " literal" : "";
  if (schedule.fills_barriers) text += " fill";
  write_list(" starts=", schedule.block_starts, text);
  write_list(" calls=", schedule.host_calls, text);
  unsigned epoch = 0;
  for (std::size_t index = 0; index < schedule.turns.size(); ++index) {
    const Turn& turn = schedule.turns[index];
    if (std::exchange(epoch, turn.epoch) != turn.epoch) text += fmt::format(" epoch{}", epoch);
    if (index == schedule.loop_start) text += " loop";
    write_turn(turn, text);
  }
  if (schedule.loop_start == schedule.turns.size()) text += " loop";
  return text.erase(0, 1);
}

std::ostream& operator<<(std::ostream& out, const Schedule& schedule) {
  return out << '"' << to_string(schedule) << '"';
}

}  // namespace gridlock
