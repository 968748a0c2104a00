// The learner's terminal.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gridlock/report.hpp"

namespace gridlock::learn {

class Dialogue {
 public:
  explicit Dialogue(bool colour) : colour_(colour) {}

  static void say(std::string_view text);
  void head(std::string_view heading) const;
  void show_findings(const Report& report) const;

  /// The words of one line, in lower case. Nothing at the end of input, or after `quit`.
  [[nodiscard]] std::optional<std::vector<std::string>> ask(std::string_view prompt) const;

 private:
  bool colour_;
};

/// The whole command, or its first letter.
bool is_command(std::string_view word, std::string_view command);

}  // namespace gridlock::learn
