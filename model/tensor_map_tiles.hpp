// Which bytes a tiled copy moves. PTX ISA, "Tiled Mode" and "Swizzling Modes".
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "model/tensor_map.hpp"
#include "model/tile.hpp"
#include "model/violation.hpp"

namespace gridlock::model {

struct TiledCopy {
  bool loads = true;
  unsigned rank = 1;
  std::array<std::int32_t, kMaxTensorRank> corner{};
  std::uint32_t shared_address = 0;

  /// From the map's address to the end of its allocation.
  std::uint64_t tensor_room = ~std::uint64_t{0};
};

struct TiledCopyFault {
  Violation violation{};
  std::string rule{};
};

/// A swizzle permutes the 16-byte chunks of each 128 bytes, by the bits of the address above those.
constexpr std::uint32_t swizzled(std::uint32_t address, unsigned swizzle) {
  return address ^ (address >> 7 & ((1U << swizzle) - 1)) << 4;
}

[[nodiscard]] std::optional<TiledCopyFault> fault_of(const TensorMap& map, const TiledCopy& copy);

/// For a copy with no fault, through a map that is not interleaved. Global offsets count from the map's address.
[[nodiscard]] Tile tile_of(const TensorMap& map, const TiledCopy& copy);

/// The first piece that leaves `tensor_room`, with its global offset as its target.
[[nodiscard]] std::optional<TilePiece> piece_beyond_room(const Tile& tile, const TiledCopy& copy);

}  // namespace gridlock::model
