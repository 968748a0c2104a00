// What the readers of a file's parts share.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/ptx/syntax/commented_callers.hpp"
#include "sim/ptx/syntax/lexer.hpp"
#include "sim/ptx/syntax/module.hpp"
#include "sim/ptx/syntax/names.hpp"

namespace gridlock::ptx::syntax {

/// Something of which a few words can ask for a great deal.
struct Allowance {
  std::string_view what;
  std::uint64_t limit = 0;
  std::uint64_t used = 0;

  /// Throws InputError past the limit.
  void spend(std::uint64_t amount, const Lexer& lexer);
};

struct Reading {
  Lexer lexer;
  Module& module;
  Allowance variables;
  Allowance initial_bytes;
  Allowance branch_targets;
  Names names{};
  CommentedCallers commented_callers{};
  std::uint32_t register_ranges = 0;

  void declare(const Binding& binding, unsigned line);
  [[noreturn]] void fail_undeclared(const Token& name) const;

  /// A `.file` or a `.pragma`, which may stand anywhere. False if neither is next.
  bool accept_file_or_pragma();
};

}  // namespace gridlock::ptx::syntax
