// Which bytes a tensor copy moves.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace gridlock::model {

/// Bytes that are side by side at both ends. Each offset counts from the address that the copy was given for that end.
struct TilePiece {
  std::optional<std::int64_t> source{};  ///< Empty: the target is filled.
  std::int64_t target = 0;
  std::uint32_t bytes = 0;

  bool operator==(const TilePiece&) const = default;
};

struct Tile {
  std::vector<TilePiece> pieces{};
  std::uint64_t fill = 0;  ///< Repeated from the target address on.

  /// If set, each 4-byte element that is read goes through it.
  std::uint32_t (*convert)(std::uint32_t) = nullptr;
};

}  // namespace gridlock::model
