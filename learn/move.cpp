#include "learn/move.hpp"

#include <array>
#include <charconv>

namespace gridlock::learn {

std::string word_of(const Move& move) {
  constexpr std::array kPrefixes{"", "c", "s"};
  std::string word = kPrefixes.at(static_cast<std::size_t>(move.kind)) + std::to_string(move.number);
  if (move.variant != 0) word += static_cast<char>('a' + move.variant - 1);
  return word;
}

std::optional<Move> move_of(std::string_view word) {
  Move move;
  if (word.starts_with('c')) move.kind = Move::Kind::copy;
  if (word.starts_with('s')) move.kind = Move::Kind::start;
  if (move.kind != Move::Kind::thread || word.starts_with('t')) word.remove_prefix(1);
  if (!word.empty() && word.back() >= 'a' && word.back() <= 'z') {
    move.variant = static_cast<unsigned>(word.back() - 'a') + 1;
    word.remove_suffix(1);
  }
  const auto [end, error] = std::from_chars(word.begin(), word.end(), move.number);
  return error == std::errc{} && end == word.end() ? std::optional(move) : std::nullopt;
}

}  // namespace gridlock::learn
