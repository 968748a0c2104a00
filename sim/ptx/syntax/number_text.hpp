// Reads a number that fills a whole text.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace gridlock::ptx {

/// Empty if anything else is there, or if the type cannot hold it.
template <class Number, class... Base>
std::optional<Number> number_in(std::string_view text, Base... base) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number, base...);
  if (error != std::errc{} || stop != text.end()) return std::nullopt;
  return number;
}

}  // namespace gridlock::ptx
