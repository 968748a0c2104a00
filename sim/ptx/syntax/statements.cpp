#include "sim/ptx/syntax/statements.hpp"

#include <fmt/core.h>

#include <iterator>
#include <utility>

#include "sim/ptx/syntax/constants.hpp"
#include "sim/ptx/syntax/declarations.hpp"

namespace gridlock::ptx::syntax {
namespace {

std::string_view before_dot(std::string_view name) {
  return name.substr(0, name.find('.'));
}

Operand immediate(Constant constant) {
  if (constant.is_integer()) return {.kind = Operand::Kind::integer, .value = constant.bits};
  return {.kind = constant.kind == Constant::Kind::f32 ? Operand::Kind::f32 : Operand::Kind::f64,
          .value = constant.bits};
}

Operand as_written(std::string text) {
  return {.kind = Operand::Kind::special, .name = std::move(text)};
}

/// The `b0` or `h10` by which a video instruction picks parts of a register.
bool is_video_selector(std::string_view suffix) {
  return suffix.size() > 1 && (suffix[0] == 'b' || suffix[0] == 'h') &&
         suffix.find_first_not_of("01234567", 1) == std::string_view::npos;
}

}  // namespace

Operand StatementReader::read_guard() {
  const bool negated = lexer_.accept("!");
  const Token name = lexer_.peek();
  Operand guard = read_named();
  if (guard.kind != Operand::Kind::reg || function_.registers[guard.index] != Type::pred) {
    lexer_.fail(name.line, "the guard " + in_quotes(name.text) + " is not a .pred register");
  }
  guard.negated = negated;
  return guard;
}

void StatementReader::read(const Token& mnemonic, std::optional<Operand> guard, std::uint32_t position) {
  if (mnemonic.text.starts_with('%')) {
    lexer_.fail(mnemonic.line, "expected an instruction, but found " + in_quotes(mnemonic.text));
  }
  Statement statement{
      .mnemonic = std::string(mnemonic.text), .guard = std::move(guard), .line = mnemonic.line, .position = position};
  while (lexer_.at(Token::Kind::directive) && lexer_.peek().line == mnemonic.line) {
    statement.mnemonic += lexer_.take().text;
  }
  opcode_ = before_dot(mnemonic.text);
  operands_.clear();
  if (!lexer_.at(";") && !lexer_.at("}")) {
    do {
      operands_.push_back(read_whole_operand());
    } while (lexer_.accept(","));
  }
  lexer_.expect(";");
  statement.operands.assign(std::make_move_iterator(operands_.begin()), std::make_move_iterator(operands_.end()));
  function_.statements.push_back(std::move(statement));
}

/// Only here can a name be a label.
Operand StatementReader::read_whole_operand() {
  if (!at_variable_name(lexer_) || lexer_.at("_")) return finish_pair(read_operand());
  const Token name = lexer_.take();
  const Names::Found found = look_up(name);
  const bool is_declared = found.binding != nullptr;
  const bool is_plainly_register = name.text[0] == '%' && (is_declared || is_special_register(name.text));
  if (!is_plainly_register && (lexer_.at(",") || lexer_.at(";") || lexer_.peek().line != name.line)) {
    labels_.note_use({.name = name,
                      .declared_depth = is_declared ? std::optional(found.depth) : std::nullopt,
                      .statement = static_cast<std::uint32_t>(function_.statements.size()),
                      .operand = static_cast<std::uint32_t>(operands_.size())});
    if (!is_declared) return {};
  }
  Operand operand = finish_named(name, found);
  if (lexer_.at("+")) {
    return as_written(fmt::format("{}+{}", name.text, static_cast<std::int64_t>(read_offset(lexer_))));
  }
  if (lexer_.at("|")) return finish_pair(std::move(operand));
  return operand;
}

Operand StatementReader::finish_pair(Operand first) {
  if (!lexer_.accept("|")) return first;
  return {.kind = Operand::Kind::pair, .parts = {std::move(first), read_named()}};
}

Operand StatementReader::read_operand() {
  if (at_variable_name(lexer_)) return read_named();
  if (lexer_.accept("[")) return read_address();
  if (lexer_.accept("{")) return read_parts(Operand::Kind::vector, "}");
  // Anywhere else, a parenthesis begins a constant expression.
  if (opcode_ == "call" && lexer_.accept("(")) return read_parts(Operand::Kind::list, ")");
  if (lexer_.at("!") || lexer_.at("-")) return read_signed();
  if (lexer_.at(Token::Kind::end) || lexer_.at(Token::Kind::directive)) lexer_.fail_expecting("an operand");
  return immediate(read_constant(lexer_));
}

Operand StatementReader::read_parts(Operand::Kind kind, std::string_view close) {
  const Lexer::Nested nested(lexer_);
  Operand whole{.kind = kind};
  if (kind == Operand::Kind::list && lexer_.accept(close)) return whole;
  do {
    whole.parts.push_back(read_operand());
  } while (lexer_.accept(","));
  lexer_.expect(close);
  return whole;
}

Operand StatementReader::read_address() {
  const Lexer::Nested nested(lexer_);
  Operand address{.kind = Operand::Kind::address};
  const Token first = lexer_.peek();
  Operand& base = address.parts.emplace_back(read_operand());
  if (base.kind == Operand::Kind::symbol) {
    address.value = std::exchange(base.value, 0);
  } else if (base.kind == Operand::Kind::reg && !base.negated) {
    address.value = read_offset(lexer_);
  } else if (base.kind != Operand::Kind::integer) {
    lexer_.fail(first.line, "an address cannot begin with " + in_quotes(first.text));
  }
  while (lexer_.accept(",")) {
    address.parts.push_back(read_operand());
  }
  lexer_.expect("]");
  lexer_.accept(".unified");
  return address;
}

/// `!p`, the `-a` of a video instruction, or a constant.
Operand StatementReader::read_signed() {
  Lexer look_ahead = lexer_;
  const bool is_minus = look_ahead.take().text == "-";
  if (!at_variable_name(look_ahead)) return immediate(read_constant(lexer_));
  lexer_.take();
  const Token name = lexer_.peek();
  Operand operand = read_named();
  if (is_minus) return as_written(fmt::format("-{}", name.text));
  operand.negated = true;
  return operand;
}

Operand StatementReader::read_named() {
  if (lexer_.accept("_")) return {};
  const Token name = lexer_.expect(Token::Kind::name, "a register");
  return finish_named(name, look_up(name));
}

Names::Found StatementReader::look_up(const Token& name) const {
  return reading_.names.find(before_dot(name.text));
}

Operand StatementReader::finish_named(const Token& name, const Names::Found& found) {
  if (found.binding == nullptr) {
    if (!is_special_register(name.text)) reading_.fail_undeclared(name);
    return as_written(std::string(name.text));
  }
  const std::optional<Symbol> first = found.binding->symbol;
  if (!first) return register_named(name, found);
  if (before_dot(name.text) != name.text) reading_.fail_undeclared(name);
  return finish_symbol(*found.binding, {first->kind, first->index + found.member});
}

/// PTX ISA, "Arrays as Operands": `a[1]` is the element, but its address to an instruction that takes addresses.
Operand StatementReader::finish_symbol(const Binding& binding, Symbol symbol) {
  Operand operand{.kind = Operand::Kind::symbol, .symbol = symbol};
  if (!lexer_.accept("[")) {
    operand.value = read_offset(lexer_);
    return operand;
  }
  const std::uint64_t offset = read_integer(lexer_) * bytes_of(binding.type) * binding.width;
  lexer_.expect("]");
  if (opcode_ != "mov" && opcode_ != "cvta") {
    return {.kind = Operand::Kind::address, .value = offset, .parts = {operand}};
  }
  operand.value = offset;
  return operand;
}

Operand StatementReader::register_named(const Token& name, const Names::Found& found) {
  const Binding& binding = *found.binding;
  std::uint32_t first = binding.first_register;
  if (binding.range) {
    const auto [entry, is_new] = members_of_ranges_.try_emplace((std::uint64_t{first} << 32) | found.member,
                                                                static_cast<std::uint32_t>(function_.registers.size()));
    if (is_new) function_.registers.insert(function_.registers.end(), binding.width, binding.type);
    first = entry->second;
  }
  const std::size_t dot = name.text.find('.');
  if (dot == std::string_view::npos) return registers_from(first, binding.width);

  const std::string_view suffix = name.text.substr(dot + 1);
  if (is_video_selector(suffix)) return as_written(std::string(name.text));
  const std::size_t part = std::min(std::string_view("xyzw").find(suffix), std::string_view("rgba").find(suffix));
  if (suffix.size() != 1 || binding.width == 1 || part >= binding.width) {
    lexer_.fail(name.line, in_quotes(before_dot(name.text)) + " has no part " + in_quotes(suffix));
  }
  return registers_from(first + static_cast<std::uint32_t>(part), 1);
}

}  // namespace gridlock::ptx::syntax
