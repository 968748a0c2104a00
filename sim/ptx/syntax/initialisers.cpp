#include "sim/ptx/syntax/initialisers.hpp"

#include <fmt/core.h>

#include <bit>
#include <functional>
#include <numeric>

#include "sim/ptx/syntax/constants.hpp"
#include "sim/ptx/syntax/limits.hpp"

namespace gridlock::ptx::syntax {
namespace {

class InitialiserReader {
 public:
  InitialiserReader(Reading& reading, const Layout& layout, Variable& variable)
      : reading_(reading), lexer_(reading.lexer), layout_(layout), variable_(variable) {}

  void read(std::size_t dimension, std::uint64_t offset) {
    if (dimension == layout_.extents.size()) {
      read_element(offset);
      return;
    }
    const std::uint64_t extent = layout_.extents[dimension];
    const std::uint64_t stride = layout_.bytes_from(dimension + 1);
    std::uint64_t count = 0;
    lexer_.expect("{");
    while (!lexer_.accept("}")) {
      if (count != 0) lexer_.expect(",");
      if (count == (extent != 0 ? extent : kMaxVariableBytes / stride)) {
        fail(fmt::format("{} has too many values: there is room for {}", in_quotes(variable_.name), count));
      }
      read(dimension + 1, offset + (count++ * stride));
    }
    if (extent == 0) variable_.bytes = count * stride;
  }

 private:
  [[noreturn]] void fail(std::string_view message) const { lexer_.fail(lexer_.peek().line, message); }

  void read_element(std::uint64_t offset) {
    const unsigned bytes = bytes_of(layout_.type);
    if (at_variable_name(lexer_)) {
      if (bytes != 4 && bytes != 8) fail("an address needs a variable of 32 or 64 bits");
      read_address({.offset = offset, .bytes = bytes});
      return;
    }
    const Constant value = read_constant(lexer_);
    if (!lexer_.accept("(")) {
      store(offset, bits_for(value));
      return;
    }
    const auto shift = static_cast<unsigned>(std::countr_zero(value.bits));
    if (value.bits == 0 || shift % 8 != 0 || value.bits >> shift != 0xFF) fail("a mask must pick one whole byte");
    if (at_variable_name(lexer_)) {
      read_address({.offset = offset, .bytes = 1, .first_byte = shift / 8});
    } else {
      store(offset, (read_integer(lexer_) & value.bits) >> shift);
    }
    lexer_.expect(")");
  }

  void read_address(Relocation relocation) {
    Token name = lexer_.take();
    // Every address is generic here.
    if (name.text == "generic" && lexer_.accept("(")) {
      name = lexer_.expect_identifier();
      lexer_.expect(")");
    }
    const Names::Found found = reading_.names.find(name.text);
    if (found.binding == nullptr) reading_.fail_undeclared(name);
    const std::optional<Symbol> symbol = found.binding->symbol;
    if (!symbol || !has_fixed_address(*symbol)) {
      fail(in_quotes(name.text) + " is not a function, or a .global or .const variable");
    }
    relocation.target = {symbol->kind, symbol->index + found.member};
    relocation.addend = static_cast<std::int64_t>(read_offset(lexer_));
    variable_.relocations.push_back(relocation);
    store(relocation.offset, 0);
  }

  [[nodiscard]] bool has_fixed_address(Symbol symbol) const {
    if (symbol.kind != Symbol::Kind::module_variable) return symbol.kind == Symbol::Kind::function;
    return reading_.module.variables[symbol.index].space != Space::shared;
  }

  [[nodiscard]] std::uint64_t bits_for(Constant value) const {
    const Type type = layout_.type;
    if (value.is_integer() && type != Type::f32 && type != Type::f64) return value.bits;
    if (type == Type::f64 || type == Type::b64) return std::bit_cast<std::uint64_t>(value.as_double());
    if (type != Type::f32 && type != Type::b32) {
      fail(in_quotes(variable_.name) + " cannot hold a floating-point constant");
    }
    if (value.kind == Constant::Kind::f32) return value.bits;
    return std::bit_cast<std::uint32_t>(static_cast<float>(value.as_double()));
  }

  /// Offsets only grow.
  void store(std::uint64_t offset, std::uint64_t bits) {
    std::vector<std::byte>& initial = variable_.initial;
    const unsigned bytes = bytes_of(layout_.type);
    reading_.initial_bytes.spend(offset + bytes - initial.size(), lexer_);
    initial.resize(offset);
    for (unsigned byte = 0; byte < bytes; ++byte, bits >>= 8) {
      initial.push_back(static_cast<std::byte>(bits));
    }
  }

  Reading& reading_;
  Lexer& lexer_;
  const Layout& layout_;
  Variable& variable_;
};

}  // namespace

std::uint64_t Layout::bytes_from(std::size_t dimension) const {
  return std::accumulate(extents.begin() + static_cast<std::ptrdiff_t>(dimension), extents.end(),
                         std::uint64_t{bytes_of(type)}, std::multiplies<>());
}

void read_initialiser(Reading& reading, const Layout& layout, Variable& variable) {
  InitialiserReader(reading, layout, variable).read(0, 0);
}

}  // namespace gridlock::ptx::syntax
