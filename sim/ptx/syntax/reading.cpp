#include "sim/ptx/syntax/reading.hpp"

#include <fmt/core.h>

#include "sim/ptx/syntax/constants.hpp"

namespace gridlock::ptx::syntax {

void Allowance::spend(std::uint64_t amount, const Lexer& lexer) {
  if (amount > limit - used) {
    lexer.fail(lexer.peek().line, fmt::format("the file is over the limit of {} {}", limit, what));
  }
  used += amount;
}

void Reading::declare(const Binding& binding, unsigned line) {
  if (!names.declare(binding)) lexer.fail(line, in_quotes(binding.name) + " is declared twice");
}

void Reading::fail_undeclared(const Token& name) const {
  lexer.fail(name.line,
             (name.text.starts_with('%') ? "the register " : "") + in_quotes(name.text) + " is not declared");
}

bool Reading::accept_file_or_pragma() {
  if (lexer.accept(".pragma")) {
    do {
      lexer.expect(Token::Kind::string, "a string");
    } while (lexer.accept(","));
    lexer.expect(";");
    return true;
  }
  if (!lexer.accept(".file")) return false;
  std::string& path = module.files[read_count(lexer, "the file's number")];
  path = lexer.expect_string();
  // LLVM may give the folder and the name apart.
  if (lexer.at(Token::Kind::string)) {
    const std::string name = lexer.expect_string();
    path = path.empty() || name.starts_with('/') ? name : path + '/' + name;
  }
  while (lexer.accept(",")) {
    lexer.expect(Token::Kind::number, "the file's time or size");
  }
  return true;
}

}  // namespace gridlock::ptx::syntax
