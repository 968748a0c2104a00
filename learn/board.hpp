// A position as a terminal shows it.
#pragma once

#include <filesystem>
#include <string>

#include "learn/position.hpp"

namespace gridlock::learn {

/// The kernel with each thread beside its line, then memory, and then the moves.
std::string board_of(const Position& position, const std::filesystem::path& kernel);

}  // namespace gridlock::learn
