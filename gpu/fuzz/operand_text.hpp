// Reads the operands of a program's statement. All of these throw InputError, with no place.
#pragma once

#include <cstdint>
#include <string_view>

#include "gpu/fuzz/program.hpp"

namespace gridlock::fuzz {

std::uint64_t parse_digits(std::string_view digits, int base);

/// In decimal, or in hex after `0x`.
std::uint64_t parse_number(std::string_view text);

/// Fills `operands` and `after` from `operand_text`.
void parse_operands(Operation& operation);

/// One letter and up to three digits.
bool is_name(std::string_view text, std::string_view letters);

}  // namespace gridlock::fuzz
