// An instruction with its guard and operands. PTX ISA, "Instruction Statements" and "Instruction Operands".
#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/ptx/syntax/labels.hpp"
#include "sim/ptx/syntax/reading.hpp"

namespace gridlock::ptx::syntax {

class StatementReader {
 public:
  StatementReader(Reading& reading, Function& function, Labels& labels)
      : reading_(reading), lexer_(reading.lexer), function_(function), labels_(labels) {}

  /// What follows the `@`.
  Operand read_guard();

  /// Reads the rest, and adds the statement to the function.
  void read(const Token& mnemonic, std::optional<Operand> guard, std::uint32_t position);

 private:
  Operand read_whole_operand();
  Operand read_operand();
  Operand finish_pair(Operand first);
  Operand read_parts(Operand::Kind kind, std::string_view close);
  Operand read_address();
  Operand read_signed();
  Operand read_named();
  Operand finish_named(const Token& name, const Names::Found& found);
  Operand finish_symbol(const Binding& binding, Symbol symbol);
  Operand register_named(const Token& name, const Names::Found& found);
  [[nodiscard]] Names::Found look_up(const Token& name) const;

  Reading& reading_;
  Lexer& lexer_;
  Function& function_;
  Labels& labels_;
  std::unordered_map<std::uint64_t, std::uint32_t> members_of_ranges_;
  std::string_view opcode_;
  std::vector<Operand> operands_;
};

}  // namespace gridlock::ptx::syntax
