#include "learn/dialogue.hpp"

#include <fmt/color.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <iostream>
#include <iterator>
#include <sstream>

#include "sim/report/text.hpp"

namespace gridlock::learn {

bool is_command(std::string_view word, std::string_view command) {
  return word == command || word == command.substr(0, 1);
}

void Dialogue::say(std::string_view text) {
  std::cout << text << std::flush;
}

void Dialogue::head(std::string_view heading) const {
  say(fmt::format(colour_ ? fmt::emphasis::bold : fmt::text_style(), "\n== {} ==", heading) + "\n\n");
}

void Dialogue::show_findings(const Report& report) const {
  say(sim::render_findings(report, {.colour = colour_, .points_to_explain = true}));
}

std::optional<std::vector<std::string>> Dialogue::ask(std::string_view prompt) const {
  say(fmt::format(colour_ ? fmt::emphasis::bold : fmt::text_style(), "\n{}> ", prompt));
  std::string line;
  if (!std::getline(std::cin, line)) return std::nullopt;
  say("\n");
  std::ranges::replace(line, ',', ' ');
  std::istringstream stream(boost::to_lower_copy(line));
  std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  if (words.size() == 1 && (is_command(words.front(), "quit") || words.front() == "exit")) return std::nullopt;
  return words;
}

}  // namespace gridlock::learn
