// Reads the environment.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

namespace gridlock::sim {

/// A variable that is set to nothing counts as unset.
inline std::optional<std::string_view> environment_value(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets one once threads run.
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

/// NAME=VALUE for a list with colons, with `item` before those that it holds now.
inline std::string with_item_first(const char* name, const std::string& item) {
  const std::optional<std::string_view> rest = environment_value(name);
  return std::string(name) + '=' + item + (rest ? ':' + std::string(*rest) : "");
}

inline std::string with_item_last(const char* name, const std::string& item) {
  const std::optional<std::string_view> rest = environment_value(name);
  return std::string(name) + '=' + (rest ? std::string(*rest) + ':' : "") + item;
}

}  // namespace gridlock::sim
