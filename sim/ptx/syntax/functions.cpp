#include "sim/ptx/syntax/functions.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <utility>

#include "sim/ptx/syntax/constants.hpp"
#include "sim/ptx/syntax/declarations.hpp"
#include "sim/ptx/syntax/labels.hpp"
#include "sim/ptx/syntax/statements.hpp"

namespace gridlock::ptx::syntax {
namespace {

Dim3 read_shape(Lexer& lexer) {
  Dim3 shape(read_count(lexer, "a size"));
  if (lexer.accept(",")) shape.y = read_count(lexer, "a size");
  if (lexer.accept(",")) shape.z = read_count(lexer, "a size");
  return shape;
}

bool accept_cluster_directive(Lexer& lexer, ClusterDirectives& cluster) {
  if (lexer.accept(".reqnctapercluster")) {
    cluster.required = read_shape(lexer);
  } else if (lexer.accept(".maxclusterrank")) {
    cluster.max_blocks = read_count(lexer, "a number of blocks");
  } else if (lexer.accept(".explicitcluster")) {
    cluster.must_be_given = true;
  } else if (lexer.accept(".blocksareclusters")) {
    cluster.grid_counts_clusters = true;
  } else {
    return false;
  }
  return true;
}

/// The directives between a function's parameters and its body.
void read_properties(Reading& reading, Function& function) {
  Lexer& lexer = reading.lexer;
  for (;;) {
    if (lexer.accept(".maxntid")) {
      function.max_threads = read_shape(lexer);
    } else if (lexer.accept(".reqntid")) {
      function.required_threads = read_shape(lexer);
    } else if (lexer.accept(".minnctapersm") || lexer.accept(".maxnctapersm")) {
      function.min_blocks = read_count(lexer, "a number of blocks");
    } else if (lexer.accept(".maxnreg")) {
      function.max_registers = read_count(lexer, "a number of registers");
    } else if (lexer.accept(".abi_preserve") || lexer.accept(".abi_preserve_control")) {
      read_count(lexer, "a number");
    } else if (!lexer.accept(".noreturn") && !accept_cluster_directive(lexer, function.cluster) &&
               !reading.accept_file_or_pragma()) {
      return;
    }
  }
}

class BodyReader {
 public:
  BodyReader(Reading& reading, Function& function)
      : reading_(reading),
        lexer_(reading.lexer),
        function_(function),
        labels_(reading),
        statements_(reading, function, labels_) {}

  void read() {
    read_block();
    labels_.settle(function_);
  }

 private:
  /// A file, a line and a column.
  using Place = std::array<unsigned, 3>;

  void read_block() {
    const Lexer::Nested nested(lexer_);
    lexer_.expect("{");
    reading_.names.open_scope();
    labels_.open_block();
    while (!lexer_.accept("}")) {
      read_item();
    }
    labels_.close_block();
    reading_.names.close_scope();
  }

  void read_item() {
    if (lexer_.at(Token::Kind::name)) {
      const Token name = lexer_.take();
      if (lexer_.accept(":")) {
        read_labelled(name);
      } else {
        statements_.read(name, std::nullopt, position_);
      }
    } else if (lexer_.accept(".loc")) {
      read_position();
    } else if (lexer_.accept("@")) {
      Operand guard = statements_.read_guard();
      statements_.read(lexer_.expect(Token::Kind::name, "an instruction"), std::move(guard), position_);
    } else if (lexer_.at("{")) {
      read_block();
    } else if (lexer_.at(Token::Kind::end)) {
      lexer_.fail_expecting("the rest of " + in_quotes(function_.name));
    } else if (!lexer_.accept(";") && !reading_.accept_file_or_pragma()) {
      const Linkage linkage = read_linkage(lexer_);
      if (!at_declaration(lexer_)) lexer_.fail_expecting("an instruction, a declaration or `}`");
      read_declaration(reading_, &function_, linkage);
    }
  }

  void read_labelled(const Token& name) {
    if (lexer_.accept(".branchtargets")) {
      labels_.read_branch_targets(name);
    } else if (lexer_.accept(".calltargets")) {
      labels_.define_prototype(name);
      do {
        read_function_name(reading_);
      } while (lexer_.accept(","));
    } else if (lexer_.accept(".callprototype")) {
      labels_.define_prototype(name);
      skip_prototype();
    } else {
      labels_.define_place(name, static_cast<std::uint32_t>(function_.statements.size()));
      return;
    }
    lexer_.expect(";");
  }

  void skip_prototype() {
    Function prototype;
    reading_.names.open_scope();
    read_parameters(reading_, prototype);
    lexer_.expect("_");
    read_parameters(reading_, prototype);
    read_properties(reading_, prototype);
    reading_.names.close_scope();
  }

  Place read_place() {
    return {read_count(lexer_, "a file's number"), read_count(lexer_, "a line"), read_count(lexer_, "a column")};
  }

  std::uint32_t add_position(const Place& place, std::uint32_t caller) {
    std::vector<SourcePosition>& positions = reading_.module.positions;
    positions.push_back({.file = place[0], .line = place[1], .inlined_at = caller, .column = place[2]});
    return latest_position_at_[place] = static_cast<std::uint32_t>(positions.size() - 1);
  }

  /// A `.loc` names only its nearest caller. The latest `.loc` of that place holds the rest of the chain.
  void read_position() {
    const Place place = read_place();
    std::uint32_t caller = kNoPosition;
    while (lexer_.accept(",")) {
      if (lexer_.accept("function_name")) {
        if (!lexer_.accept(".debug_str")) lexer_.expect_identifier();
        read_offset(lexer_);
        continue;
      }
      lexer_.expect("inlined_at");
      const Place call = read_place();
      const auto latest = latest_position_at_.find(call);
      caller = latest != latest_position_at_.end() ? latest->second : add_position(call, kNoPosition);
    }
    if (caller == kNoPosition) caller = reading_.commented_callers.read(lexer_.trailing_comment(), reading_.module);
    position_ = add_position(place, caller);
  }

  Reading& reading_;
  Lexer& lexer_;
  Function& function_;
  Labels labels_;
  StatementReader statements_;
  std::map<Place, std::uint32_t> latest_position_at_;
  std::uint32_t position_ = kNoPosition;
};

std::optional<std::uint32_t> function_named(const Reading& reading, std::string_view name) {
  const Binding* const binding = reading.names.find(name).binding;
  if (binding == nullptr || !binding->symbol || binding->symbol->kind != Symbol::Kind::function) return std::nullopt;
  return binding->symbol->index;
}

std::uint32_t declare_function(Reading& reading, const Token& name) {
  if (const std::optional<std::uint32_t> earlier = function_named(reading, name.text)) return *earlier;
  const auto index = static_cast<std::uint32_t>(reading.module.functions.size());
  reading.declare({.name = name.text, .symbol = Symbol{Symbol::Kind::function, index}}, name.line);
  reading.module.functions.emplace_back();
  return index;
}

/// The name is declared outside the scope of the results, although they are written before it.
Token name_after_results(Lexer look_ahead) {
  if (look_ahead.at("(")) {
    while (!look_ahead.accept(")") && !look_ahead.at(Token::Kind::end)) {
      look_ahead.take();
    }
  }
  return look_ahead.expect_identifier();
}

}  // namespace

void read_function(Reading& reading, Linkage linkage) {
  Lexer& lexer = reading.lexer;
  Function function{.is_kernel = lexer.take().text == ".entry", .linkage = linkage};
  read_attributes(lexer);
  const Token name = name_after_results(lexer);
  const std::uint32_t index = declare_function(reading, name);
  function.name = name.text;
  function.line = name.line;

  reading.names.open_scope();
  if (!function.is_kernel) function.results = read_parameters(reading, function);
  lexer.expect(name.text);
  function.parameters = read_parameters(reading, function);
  read_properties(reading, function);
  function.has_body = lexer.at("{");
  if (function.has_body) {
    BodyReader(reading, function).read();
  } else if (!lexer.accept(";")) {
    lexer.fail_expecting("`{` or `;`");
  }
  reading.names.close_scope();

  Function& known = reading.module.functions[index];
  if (known.has_body && function.has_body) {
    lexer.fail(name.line, fmt::format("{} is already defined at line {}", in_quotes(name.text), known.line));
  }
  if (!known.has_body) known = std::move(function);
}

std::uint32_t read_function_name(Reading& reading) {
  const Token name = reading.lexer.expect_identifier();
  const std::optional<std::uint32_t> index = function_named(reading, name.text);
  if (!index) reading.lexer.fail(name.line, in_quotes(name.text) + " is not a function that has been declared");
  return *index;
}

}  // namespace gridlock::ptx::syntax
