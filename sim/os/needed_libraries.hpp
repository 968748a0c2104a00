// Reads from an ELF file which libraries and symbols it names.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridlock::sim {

/// Only those that it names itself. Empty if its sections do not say, or are damaged.
std::vector<std::string> needed_libraries(std::string_view elf);

/// The functions and variables that it takes from them.
std::vector<std::string> imported_symbols(std::string_view elf);

/// The source files that were linked into it and define no local function whose name holds `mark`. Empty if it is
/// stripped.
std::optional<std::vector<std::string>> sources_without(std::string_view elf, std::string_view mark);

}  // namespace gridlock::sim
