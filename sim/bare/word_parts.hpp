// Cuts an option's word into its parts.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

namespace gridlock::sim {

/// What stands before the first `separator`, and what stands after it.
inline std::pair<std::string_view, std::optional<std::string_view>> split_at(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, std::nullopt};
  return {text.substr(0, at), text.substr(at + 1)};
}

template <class Number, class... Base>
std::optional<Number> number_in(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

}  // namespace gridlock::sim
