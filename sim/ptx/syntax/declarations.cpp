#include "sim/ptx/syntax/declarations.hpp"

#include <fmt/core.h>

#include <bit>

#include "sim/ptx/syntax/constants.hpp"
#include "sim/ptx/syntax/initialisers.hpp"
#include "sim/ptx/syntax/limits.hpp"

namespace gridlock::ptx::syntax {
namespace {

/// What comes before the names in a declaration.
struct Specifiers {
  std::optional<Space> space{};  ///< Not set for registers.
  Type type = Type::b64;
  unsigned width = 1;
  std::optional<unsigned> alignment{};
  Linkage linkage = Linkage::internal;
  bool is_managed = false;
  bool is_opaque = false;
  bool is_parameter = false;
};

std::optional<Space> space_named(std::string_view directive) {
  if (directive == ".global" || directive == ".tex") return Space::global;
  if (directive == ".const") return Space::constant;
  if (directive == ".shared") return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".param") return Space::param;
  return std::nullopt;
}

unsigned read_alignment(Lexer& lexer) {
  const unsigned line = lexer.peek().line;
  const unsigned alignment = read_count(lexer, "an alignment");
  if (!std::has_single_bit(alignment) || alignment > kMaxAlignment) {
    lexer.fail(line, fmt::format("an alignment must be a power of two, up to {}", kMaxAlignment));
  }
  return alignment;
}

/// What follows `.ptr` describes the memory that a parameter points to, not the parameter.
void skip_pointer_attribute(Lexer& lexer) {
  if (space_named(lexer.peek().text)) lexer.take();
  if (lexer.accept(".align")) read_alignment(lexer);
}

Specifiers read_specifiers(Lexer& lexer) {
  Specifiers specifiers{.is_opaque = lexer.at(".tex")};
  specifiers.space = space_named(lexer.take().text);
  bool has_type = false;
  while (lexer.at(Token::Kind::directive)) {
    if (lexer.at(".attribute")) {
      specifiers.is_managed |= read_attributes(lexer);
      continue;
    }
    const Token word = lexer.take();
    if (word.text == ".align") {
      specifiers.alignment = read_alignment(lexer);
    } else if (word.text == ".ptr") {
      skip_pointer_attribute(lexer);
    } else if (word.text == ".v2" || word.text == ".v4" || word.text == ".v8") {
      specifiers.width = static_cast<unsigned>(word.text.back() - '0');
    } else if (word.text == ".texref" || word.text == ".surfref" || word.text == ".samplerref") {
      specifiers.is_opaque = has_type = true;
    } else if (const std::optional<Type> type = type_named(word.text.substr(1)); type && !has_type) {
      specifiers.type = *type;
      has_type = true;
    } else {
      lexer.fail(word.line, in_quotes(word.text) + " is not allowed in this declaration");
    }
  }
  if (!has_type) lexer.fail_expecting("a type");
  if (specifiers.space && specifiers.type == Type::pred) lexer.fail(lexer.peek().line, "only a .reg can be a .pred");
  return specifiers;
}

Binding read_declared_name(Lexer& lexer, const Specifiers& specifiers) {
  Binding binding{.name = lexer.expect_identifier().text, .type = specifiers.type, .width = specifiers.width};
  if (!specifiers.is_parameter && lexer.accept("<")) {
    binding.range = read_count(lexer, "how many there are");
    lexer.expect(">");
  }
  return binding;
}

Layout read_layout(Lexer& lexer, const Specifiers& specifiers) {
  Layout layout{.type = specifiers.type};
  const unsigned line = lexer.peek().line;
  std::uint64_t bytes = std::uint64_t{bytes_of(specifiers.type)} * specifiers.width;
  while (lexer.accept("[")) {
    if (layout.extents.size() == kMaxNesting) {
      lexer.fail(line, fmt::format("this array has more than {} dimensions", kMaxNesting));
    }
    const std::uint64_t extent = lexer.at("]") ? 0 : read_integer(lexer);
    lexer.expect("]");
    if (extent == 0 && !layout.extents.empty()) lexer.fail(line, "only an array's first dimension may have no size");
    if (extent > kMaxVariableBytes / bytes) {
      lexer.fail(line, fmt::format("this variable is over the limit of {} GiB", kMaxVariableBytes >> 30));
    }
    bytes *= std::max<std::uint64_t>(extent, 1);
    layout.extents.push_back(extent);
  }
  if (specifiers.width > 1) layout.extents.push_back(specifiers.width);
  return layout;
}

/// The module's variable of this name, if one of the two declarations is only `.extern`.
std::optional<std::uint32_t> redeclared_variable(const Reading& reading, const Variable& variable) {
  const Binding* const earlier = reading.names.find(variable.name).binding;
  if (reading.names.depth() != 0 || earlier == nullptr || earlier->range || !earlier->symbol) return std::nullopt;
  const Symbol symbol = *earlier->symbol;
  if (symbol.kind != Symbol::Kind::module_variable) return std::nullopt;
  if (!variable.is_extern() && !reading.module.variables[symbol.index].is_extern()) return std::nullopt;
  return symbol.index;
}

Symbol add_variable(Reading& reading, Function* function, Binding binding, const Variable& variable) {
  if (const std::optional<std::uint32_t> index = redeclared_variable(reading, variable)) {
    if (!variable.is_extern()) reading.module.variables[*index] = variable;
    return {Symbol::Kind::module_variable, *index};
  }
  const bool in_module = function == nullptr || variable.space == Space::global || variable.space == Space::constant;
  std::vector<Variable>& variables = in_module ? reading.module.variables : function->variables;
  const Symbol symbol{in_module ? Symbol::Kind::module_variable : Symbol::Kind::function_variable,
                      static_cast<std::uint32_t>(variables.size())};
  binding.symbol = symbol;
  if (binding.name != "_") reading.declare(binding, variable.line);
  const unsigned count = binding.range.value_or(1);
  reading.variables.spend(count, reading.lexer);
  // Each member of a range holds a copy of the name.
  if (binding.range) reading.initial_bytes.spend(count * variable.name.size(), reading.lexer);
  for (unsigned member = 0; member < count; ++member) {
    variables.push_back(variable);
    if (binding.range) variables.back().name += std::to_string(member);
  }
  return symbol;
}

Operand declare_variable(Reading& reading, Function* function, const Specifiers& specifiers, Space space) {
  Lexer& lexer = reading.lexer;
  const unsigned line = lexer.peek().line;
  const Binding binding = read_declared_name(lexer, specifiers);
  const Layout layout = read_layout(lexer, specifiers);
  const Variable variable{.name = std::string(binding.name),
                          .space = space,
                          .type = specifiers.type,
                          .bytes = layout.bytes_from(0),
                          .alignment = specifiers.alignment.value_or(bytes_of(specifiers.type) * specifiers.width),
                          .linkage = specifiers.linkage,
                          .is_managed = specifiers.is_managed,
                          .line = line};
  const Symbol symbol = add_variable(reading, function, binding, variable);
  if (lexer.accept("=")) {
    if ((space != Space::global && space != Space::constant) || variable.is_extern() || binding.range) {
      lexer.fail(line, "only one .global or .const variable that is not .extern can have an initial value");
    }
    if (specifiers.is_opaque) {
      lexer.skip_braces();
    } else {
      read_initialiser(reading, layout, reading.module.variables[symbol.index]);
    }
  }
  return {.kind = Operand::Kind::symbol, .symbol = symbol};
}

Operand declare_register(Reading& reading, Function& function, const Specifiers& specifiers) {
  const unsigned line = reading.lexer.peek().line;
  Binding binding = read_declared_name(reading.lexer, specifiers);
  if (reading.lexer.at("[")) reading.lexer.fail(line, "registers cannot form an array");
  if (binding.range) {
    binding.first_register = reading.register_ranges++;
  } else {
    binding.first_register = static_cast<std::uint32_t>(function.registers.size());
    function.registers.insert(function.registers.end(), binding.width, binding.type);
  }
  if (binding.name != "_") reading.declare(binding, line);
  return registers_from(binding.first_register, binding.width);
}

Operand declare_one(Reading& reading, Function* function, const Specifiers& specifiers) {
  const bool needs_function = !specifiers.space || specifiers.space == Space::local || specifiers.space == Space::param;
  if (function == nullptr && needs_function) {
    reading.lexer.fail(reading.lexer.peek().line, "a .reg, .local or .param can be declared only in a function");
  }
  if (specifiers.space) return declare_variable(reading, function, specifiers, *specifiers.space);
  return declare_register(reading, *function, specifiers);
}

}  // namespace

Linkage read_linkage(Lexer& lexer) {
  Linkage linkage = Linkage::internal;
  while (lexer.at(".extern") || lexer.at(".visible") || lexer.at(".weak") || lexer.at(".common")) {
    const std::string_view word = lexer.take().text;
    if (word == ".extern" || linkage == Linkage::external) {
      linkage = Linkage::external;
    } else {
      linkage = word == ".visible" ? Linkage::visible : Linkage::weak;
    }
  }
  return linkage;
}

bool read_attributes(Lexer& lexer) {
  if (!lexer.accept(".attribute")) return false;
  bool is_managed = false;
  lexer.expect("(");
  do {
    is_managed |= lexer.expect(Token::Kind::directive, "an attribute").text == ".managed";
    if (!lexer.accept("(")) continue;
    do {
      read_integer(lexer);
    } while (lexer.accept(","));
    lexer.expect(")");
  } while (lexer.accept(","));
  lexer.expect(")");
  return is_managed;
}

bool at_declaration(const Lexer& lexer) {
  return lexer.at(".reg") || space_named(lexer.peek().text);
}

void read_declaration(Reading& reading, Function* function, Linkage linkage) {
  Specifiers specifiers = read_specifiers(reading.lexer);
  specifiers.linkage = linkage;
  do {
    declare_one(reading, function, specifiers);
  } while (reading.lexer.accept(","));
  reading.lexer.expect(";");
}

std::vector<Operand> read_parameters(Reading& reading, Function& function) {
  Lexer& lexer = reading.lexer;
  std::vector<Operand> parameters;
  if (!lexer.accept("(") || lexer.accept(")")) return parameters;
  do {
    if (!lexer.at(".param") && (function.is_kernel || !lexer.at(".reg"))) lexer.fail_expecting("a `.param`");
    Specifiers specifiers = read_specifiers(lexer);
    specifiers.is_parameter = true;
    parameters.push_back(declare_one(reading, &function, specifiers));
  } while (lexer.accept(","));
  lexer.expect(")");
  return parameters;
}

Operand registers_from(std::uint32_t first, unsigned width) {
  if (width == 1) return {.kind = Operand::Kind::reg, .index = first};
  Operand vector{.kind = Operand::Kind::vector};
  for (unsigned part = 0; part < width; ++part) {
    vector.parts.push_back(registers_from(first + part, 1));
  }
  return vector;
}

}  // namespace gridlock::ptx::syntax
