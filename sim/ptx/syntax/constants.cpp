#include "sim/ptx/syntax/constants.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <optional>
#include <utility>

#include "model/geometry.hpp"
#include "sim/ptx/syntax/number_text.hpp"

namespace gridlock::ptx::syntax {
namespace {

constexpr std::string_view kWarpSizeName = "WARP_SZ";
constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

Constant of_double(double value) {
  return {Constant::Kind::f64, std::bit_cast<std::uint64_t>(value)};
}

Constant of_truth(bool value) {
  return {Constant::Kind::s64, value ? 1U : 0U};
}

std::optional<Constant> float_in_hex(Constant::Kind kind, std::string_view digits, std::size_t length) {
  const auto bits = number_in<std::uint64_t>(digits, 16);
  if (!bits || digits.size() != length) return std::nullopt;
  return Constant{kind, *bits};
}

template <int Base>
std::optional<Constant> integer_in_base(std::string_view digits) {
  const bool has_suffix = digits.ends_with('U');
  if (has_suffix) digits.remove_suffix(1);
  const auto bits = number_in<std::uint64_t>(digits, Base);
  if (!bits) return std::nullopt;
  return Constant{has_suffix || *bits >= kSignBit ? Constant::Kind::u64 : Constant::Kind::s64, *bits};
}

std::optional<Constant> value_of_literal(std::string_view text) {
  switch (text.size() > 1 && text[0] == '0' ? text[1] : '\0') {
    case 'x':
    case 'X': return integer_in_base<16>(text.substr(2));
    case 'b':
    case 'B': return integer_in_base<2>(text.substr(2));
    case 'f':
    case 'F': return float_in_hex(Constant::Kind::f32, text.substr(2), 8);
    case 'd':
    case 'D': return float_in_hex(Constant::Kind::f64, text.substr(2), 16);
    default: break;
  }
  if (const auto integer = text[0] == '0' ? integer_in_base<8>(text) : integer_in_base<10>(text)) return integer;
  if (text.find_first_of(".eE") == std::string_view::npos) return std::nullopt;
  const auto value = number_in<double>(text);
  return value ? std::optional(of_double(*value)) : std::nullopt;
}

Constant read_literal(Lexer& lexer, std::string_view what) {
  const Token token = lexer.expect(Token::Kind::number, what);
  const std::optional<Constant> value = value_of_literal(token.text);
  if (!value) lexer.fail(token.line, in_quotes(token.text) + " is not a number that fits 64 bits");
  return *value;
}

/// 0 for a token that is not a binary operator.
int precedence_of(const Token& token) {
  static constexpr auto kOperators = std::to_array<std::pair<std::string_view, int>>({
      {"||", 1},
      {"&&", 2},
      {"|", 3},
      {"^", 4},
      {"&", 5},
      {"==", 6},
      {"!=", 6},
      {"<", 7},
      {">", 7},
      {"<=", 7},
      {">=", 7},
      {"<<", 8},
      {">>", 8},
      {"+", 9},
      {"-", 9},
      {"*", 10},
      {"/", 10},
      {"%", 10},
  });
  if (token.kind != Token::Kind::mark || token.text == "," || token.text == ";" || token.text == "]") return 0;
  const auto* const found = std::ranges::find(kOperators, token.text, &std::pair<std::string_view, int>::first);
  return found == kOperators.end() ? 0 : found->second;
}

template <typename Number>
std::optional<Constant> compare_numbers(std::string_view sign, Number left, Number right) {
  if (sign == "==") return of_truth(left == right);
  if (sign == "!=") return of_truth(left != right);
  if (sign == "<") return of_truth(left < right);
  if (sign == ">") return of_truth(left > right);
  if (sign == "<=") return of_truth(left <= right);
  if (sign == ">=") return of_truth(left >= right);
  return std::nullopt;
}

std::optional<Constant> combine_doubles(std::string_view sign, double left, double right) {
  if (sign == "+") return of_double(left + right);
  if (sign == "-") return of_double(left - right);
  if (sign == "*") return of_double(left * right);
  if (sign == "/") return of_double(left / right);
  return compare_numbers(sign, left, right);
}

/// PTX ISA, "the usual arithmetic conversions".
Constant::Kind common_kind(Constant left, Constant right) {
  return left.kind == Constant::Kind::u64 ? left.kind : right.kind;
}

Constant shift_constant(std::string_view sign, Constant value, std::uint64_t amount) {
  constexpr std::uint64_t kLastBit = 63;
  if (sign == ">>" && value.kind == Constant::Kind::s64) {
    return {value.kind,
            static_cast<std::uint64_t>(static_cast<std::int64_t>(value.bits) >> std::min(amount, kLastBit))};
  }
  if (amount > kLastBit) return {value.kind, 0};
  return {value.kind, sign == "<<" ? value.bits << amount : value.bits >> amount};
}

/// A divisor is not 0.
std::optional<Constant> combine_integers(std::string_view sign, Constant left, Constant right) {
  const Constant::Kind kind = common_kind(left, right);
  if (sign == "+") return Constant{kind, left.bits + right.bits};
  if (sign == "-") return Constant{kind, left.bits - right.bits};
  if (sign == "*") return Constant{kind, left.bits * right.bits};
  if (sign == "%") return Constant{Constant::Kind::s64, left.bits % right.bits};
  if (sign == "&") return Constant{kind, left.bits & right.bits};
  if (sign == "|") return Constant{kind, left.bits | right.bits};
  if (sign == "^") return Constant{kind, left.bits ^ right.bits};
  if (sign == "&&") return of_truth(left.bits != 0 && right.bits != 0);
  if (sign == "||") return of_truth(left.bits != 0 || right.bits != 0);
  if (sign == "<<" || sign == ">>") return shift_constant(sign, left, right.bits);
  if (kind == Constant::Kind::u64) {
    return sign == "/" ? Constant{kind, left.bits / right.bits} : compare_numbers(sign, left.bits, right.bits);
  }

  const auto signed_left = static_cast<std::int64_t>(left.bits);
  const auto signed_right = static_cast<std::int64_t>(right.bits);
  if (sign != "/") return compare_numbers(sign, signed_left, signed_right);
  // The lowest number divided by -1 would trap.
  return Constant{kind, signed_right == -1 ? -left.bits : static_cast<std::uint64_t>(signed_left / signed_right)};
}

Constant combine(const Lexer& lexer, const Token& sign, Constant left, Constant right) {
  std::optional<Constant> result;
  if (left.is_integer() && right.is_integer()) {
    if (right.bits == 0 && (sign.text == "/" || sign.text == "%")) lexer.fail(sign.line, "this divides by zero");
    result = combine_integers(sign.text, left, right);
  } else if (left.kind == Constant::Kind::f64 && right.kind == Constant::Kind::f64) {
    result = combine_doubles(sign.text, left.as_double(), right.as_double());
  }
  if (!result) lexer.fail(sign.line, in_quotes(sign.text) + " cannot take constants of these types");
  return *result;
}

Constant negate_constant(Constant value) {
  if (value.is_integer()) return {value.kind, -value.bits};
  return {value.kind, value.bits ^ (value.kind == Constant::Kind::f32 ? kSignBit >> 32 : kSignBit)};
}

std::uint64_t require_integer(const Lexer& lexer, Constant value) {
  if (!value.is_integer()) lexer.fail(lexer.peek().line, "expected an integer, but found a floating-point constant");
  return value.bits;
}

Constant read_unary(Lexer& lexer) {
  if (lexer.accept(kWarpSizeName)) return {Constant::Kind::s64, model::kWarpSize};
  if (!lexer.at(Token::Kind::mark)) return read_literal(lexer, "a constant");
  const Lexer::Nested nested(lexer);
  if (lexer.accept("+")) return read_unary(lexer);
  if (lexer.accept("-")) return negate_constant(read_unary(lexer));
  if (lexer.accept("!")) return of_truth(require_integer(lexer, read_unary(lexer)) == 0);
  if (lexer.accept("~")) return {Constant::Kind::u64, ~require_integer(lexer, read_unary(lexer))};
  if (!lexer.accept("(")) lexer.fail_expecting("a value");
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const Constant::Kind kind = lexer.take().text == ".s64" ? Constant::Kind::s64 : Constant::Kind::u64;
    lexer.expect(")");
    return {kind, require_integer(lexer, read_unary(lexer))};
  }
  const Constant inner = read_constant(lexer);
  lexer.expect(")");
  return inner;
}

Constant read_binary(Lexer& lexer, int weakest) {
  Constant left = read_unary(lexer);
  for (int precedence = 0; (precedence = precedence_of(lexer.peek())) >= weakest;) {
    const Token sign = lexer.take();
    left = combine(lexer, sign, left, read_binary(lexer, precedence + 1));
  }
  return left;
}

}  // namespace

double Constant::as_double() const {
  if (kind == Kind::s64) return static_cast<double>(static_cast<std::int64_t>(bits));
  if (kind == Kind::u64) return static_cast<double>(bits);
  return kind == Kind::f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

bool at_variable_name(const Lexer& lexer) {
  return lexer.at(Token::Kind::name) && !lexer.at(kWarpSizeName);
}

Constant read_constant(Lexer& lexer) {
  const Constant condition = read_binary(lexer, 1);
  if (!lexer.at("?")) return condition;
  const Lexer::Nested nested(lexer);
  const unsigned line = lexer.take().line;
  const Constant if_true = read_constant(lexer);
  lexer.expect(":");
  const Constant if_false = read_constant(lexer);
  if (if_true.is_integer() != if_false.is_integer()) lexer.fail(line, "`?` cannot take constants of these types");
  Constant chosen = require_integer(lexer, condition) != 0 ? if_true : if_false;
  if (chosen.is_integer()) chosen.kind = common_kind(if_true, if_false);
  return chosen;
}

std::uint64_t read_integer(Lexer& lexer) {
  return require_integer(lexer, read_constant(lexer));
}

std::uint64_t read_offset(Lexer& lexer) {
  return lexer.accept("+") || lexer.at("-") ? read_integer(lexer) : 0;
}

unsigned read_count(Lexer& lexer, std::string_view what) {
  const Token token = lexer.peek();
  const std::uint64_t count = require_integer(lexer, read_literal(lexer, what));
  if (count > std::numeric_limits<unsigned>::max()) {
    lexer.fail(token.line, in_quotes(token.text) + " does not fit 32 bits");
  }
  return static_cast<unsigned>(count);
}

}  // namespace gridlock::ptx::syntax
