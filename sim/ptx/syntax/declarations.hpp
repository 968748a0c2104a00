// Declarations of registers, variables and parameters. PTX ISA, "Variables".
#pragma once

#include <vector>

#include "sim/ptx/syntax/reading.hpp"

namespace gridlock::ptx::syntax {

/// Reads `.visible` and its like, if one is next.
Linkage read_linkage(Lexer& lexer);

/// Passes over an `.attribute(...)` if one is next, and returns whether it has `.managed`.
bool read_attributes(Lexer& lexer);

bool at_declaration(const Lexer& lexer);

/// Up to and with its semicolon. `function` is null outside one.
void read_declaration(Reading& reading, Function* function, Linkage linkage);

/// A list in parentheses, if one is next. Each is declared in the current scope.
std::vector<Operand> read_parameters(Reading& reading, Function& function);

/// The operand for a register, or for a whole vector of them.
Operand registers_from(std::uint32_t first, unsigned width);

}  // namespace gridlock::ptx::syntax
