// Makes one module of several PTX files, as nvlink does for relocatable device code.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/syntax/module.hpp"

namespace gridlock::ptx {

/// One text that holds all the units, with a comment between them.
std::string join_units(std::span<const std::string> units);

/// The units of such a text. Any other text is one unit.
std::vector<std::string_view> units_of(std::string_view text);

/// Parses each unit, and binds each name that is not its own to the definition in another. A name that no unit defines
/// stays undefined. Throws InputError, also for a name that two define, unless one is weak.
Module parse_and_link(std::string_view text, std::string name);

}  // namespace gridlock::ptx
