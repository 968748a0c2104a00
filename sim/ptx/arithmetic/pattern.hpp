// The mnemonics that a row of the tables stands for.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock::ptx::arithmetic {

std::vector<std::string_view> split(std::string_view text, char separator);

class Pattern {
 public:
  /// The notation is that of `Form::syntax`. The text must outlive the pattern.
  explicit Pattern(std::string_view syntax);

  /// `words` is a mnemonic, split at its dots.
  [[nodiscard]] bool matches(std::span<const std::string_view> words) const;

  /// All that match, with the qualifiers in the order of the syntax.
  [[nodiscard]] std::vector<std::string> mnemonics() const;

 private:
  struct Slot {
    std::vector<std::string_view> choices;
    bool is_optional = false;
    bool is_type = false;

    [[nodiscard]] bool takes(std::string_view word) const;
  };

  std::vector<Slot> slots_;
};

}  // namespace gridlock::ptx::arithmetic
