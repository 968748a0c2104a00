// A kernel's source, and nvcc's build of it. The CMake function `gridlock_add_card_image` defines one.
#pragma once

#include <span>
#include <string_view>

namespace gridlock {

struct SourceFile {
  std::string_view name;
  std::string_view text;
};

struct CardImage {
  std::string_view source_hash;  ///< Of `sources`. A recording with another is stale.
  std::span<const SourceFile> sources;
  std::string_view code;  ///< Empty if there was no nvcc.
};

}  // namespace gridlock
