#include "sim/ptx/syntax/module.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "sim/ptx/syntax/constants.hpp"
#include "sim/ptx/syntax/declarations.hpp"
#include "sim/ptx/syntax/functions.hpp"
#include "sim/ptx/syntax/limits.hpp"

namespace gridlock::ptx {
namespace syntax {
namespace {

/// From a function that is only declared to the one that it stands for.
using Aliases = std::map<std::uint32_t, std::uint32_t>;

void read_target(Reading& reading) {
  const unsigned line = reading.lexer.peek().line;
  do {
    const std::string_view word = reading.lexer.expect(Token::Kind::name, "a target such as sm_90").text;
    reading.module.is_for_debugging |= word == "debug";
    if (word.starts_with("sm_") || word.starts_with("compute_")) {
      std::from_chars(word.data() + word.find('_') + 1, word.data() + word.size(), reading.module.target);
    }
  } while (reading.lexer.accept(","));
  if (reading.module.target == 0) reading.lexer.fail(line, "`.target` names no architecture, such as sm_90");
}

void read_header(Reading& reading) {
  Lexer& lexer = reading.lexer;
  if (lexer.at(Token::Kind::end)) lexer.fail(1, "the file is empty: it contains no PTX");
  if (!lexer.accept(".version")) lexer.fail_expecting("`.version`, with which PTX begins");
  lexer.expect(Token::Kind::number, "a version such as 8.0");
  if (!lexer.accept(".target")) lexer.fail_expecting("`.target` after `.version`");
  read_target(reading);
}

void read_address_size(Lexer& lexer) {
  const unsigned line = lexer.peek().line;
  const unsigned bits = read_count(lexer, "a number of bits");
  if (bits != 64) lexer.fail(line, fmt::format("`.address_size {}` is not supported: addresses have 64 bits", bits));
}

void read_alias(Reading& reading, Aliases& aliases) {
  const unsigned line = reading.lexer.peek().line;
  const std::uint32_t alias = read_function_name(reading);
  reading.lexer.expect(",");
  const std::uint32_t original = read_function_name(reading);
  reading.lexer.expect(";");
  if (reading.module.functions[alias].has_body) reading.lexer.fail(line, "an alias cannot have a body of its own");
  aliases[alias] = original;
}

void follow_alias(const Aliases& aliases, Symbol& symbol) {
  if (symbol.kind != Symbol::Kind::function) return;
  if (const auto found = aliases.find(symbol.index); found != aliases.end()) symbol.index = found->second;
}

void follow_aliases(const Aliases& aliases, Module& module) {
  for (Variable& variable : module.variables) {
    for (Relocation& relocation : variable.relocations) {
      follow_alias(aliases, relocation.target);
    }
  }
  for (Function& function : module.functions) {
    for (Statement& statement : function.statements) {
      for (Operand& operand : statement.operands) {
        follow_alias(aliases, operand.symbol);
      }
    }
  }
}

bool lacks_files(const Module& module) {
  return std::ranges::any_of(module.positions,
                             [&](const SourcePosition& each) { return !module.files.contains(each.file); });
}

/// ptxas too accepts a `.loc` that has no `.file`. Reports then name the lines of the PTX.
void forget_positions(Module& module) {
  module.positions.clear();
  for (Function& function : module.functions) {
    for (Statement& statement : function.statements) {
      statement.position = kNoPosition;
    }
  }
}

void read_definition(Reading& reading) {
  Lexer& lexer = reading.lexer;
  const Linkage linkage = read_linkage(lexer);
  if (lexer.at(".entry") || lexer.at(".func")) {
    read_function(reading, linkage);
  } else if (at_declaration(lexer)) {
    read_declaration(reading, nullptr, linkage);
  } else {
    lexer.fail_expecting("a kernel, a function or a variable");
  }
}

void read_module(Reading& reading) {
  Lexer& lexer = reading.lexer;
  Aliases aliases;
  read_header(reading);
  while (!lexer.at(Token::Kind::end)) {
    if (lexer.accept(".target")) {
      read_target(reading);
    } else if (lexer.accept(".address_size")) {
      read_address_size(lexer);
    } else if (lexer.accept(".alias")) {
      read_alias(reading, aliases);
    } else if (lexer.accept(".section")) {
      lexer.expect(Token::Kind::directive, "the section's name");
      lexer.skip_braces();
    } else if (!lexer.accept(";") && !reading.accept_file_or_pragma()) {
      read_definition(reading);
    }
  }
  if (!aliases.empty()) follow_aliases(aliases, reading.module);
  reading.commented_callers.find_files(reading.module);
  if (lacks_files(reading.module)) forget_positions(reading.module);
}

}  // namespace
}  // namespace syntax

std::uint32_t position_of(const Module& module, const Function& function, const Statement& statement) {
  constexpr std::ptrdiff_t kFurthest = 32;
  const auto has_line = [&](const Statement& each) {
    return each.position != kNoPosition && module.positions[each.position].line != 0;
  };
  if (statement.position == kNoPosition) return kNoPosition;
  const Statement* const end =
      &statement + std::min(kFurthest, std::to_address(function.statements.end()) - &statement);
  const Statement* const found = std::find_if(&statement, end, has_line);
  return found != end ? found->position : statement.position;
}

Module parse(std::string_view text, std::string name) {
  const std::string_view heading = text.substr(0, text.find(".version"));
  Module module{.name = std::move(name),
                .is_from_nvvm = heading.find("NVIDIA NVVM Compiler") != std::string_view::npos};
  syntax::Reading reading{.lexer = syntax::Lexer(text, module.name),
                          .module = module,
                          .variables = {"variables", kMaxVariables},
                          .initial_bytes = {"bytes of initial values", kMaxInitialBytes},
                          .branch_targets = {"branch targets", kMaxBranchTargets}};
  syntax::read_module(reading);
  return module;
}

}  // namespace gridlock::ptx
