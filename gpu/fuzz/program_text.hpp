// A program as text.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "gpu/fuzz/program.hpp"

namespace gridlock::fuzz {

/// Throws InputError, which begins with `name` and the line.
Program parse_program(std::string_view text, std::string_view name);
Program read_program(const std::filesystem::path& file);

std::string to_string(const Shape& shape);
std::string to_string(const Who& who);
std::string to_string(const Operation& operation);
std::string to_string(const Program& program);

/// With what `spell` gives in place of each statement.
std::string to_string(const Program& program, const std::function<std::string(const Operation&)>& spell);

/// It tells programs apart, and names their files.
std::string hash_of(const Program& program);

}  // namespace gridlock::fuzz
