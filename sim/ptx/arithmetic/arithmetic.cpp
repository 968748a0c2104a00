// Finds a mnemonic's row in the tables, and decodes its qualifiers.
#include "sim/ptx/arithmetic/arithmetic.hpp"

#include "sim/ptx/arithmetic/catalog.hpp"
#include "sim/ptx/arithmetic/loops.hpp"
#include "sim/ptx/arithmetic/pattern.hpp"

namespace gridlock::ptx::arithmetic {
namespace {

using model::Rounding;

template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

// clang-format off
constexpr auto kRoundings = std::to_array<Named<Rounding>>({
    {"rn", Rounding::nearest_even}, {"rz", Rounding::toward_zero}, {"rm", Rounding::down}, {"rp", Rounding::up},
    {"rni", Rounding::nearest_even}, {"rzi", Rounding::toward_zero}, {"rmi", Rounding::down}, {"rpi", Rounding::up},
    {"rna", Rounding::nearest_away},
});

constexpr auto kComparisons = std::to_array<Named<Word>>({
    {"eq", kEqual},           {"equ", kEqual | kUnordered},
    {"ne", kLess | kGreater}, {"neu", kLess | kGreater | kUnordered},
    {"lt", kLess},            {"ltu", kLess | kUnordered},             {"lo", kLess},
    {"le", kLess | kEqual},   {"leu", kLess | kEqual | kUnordered},    {"ls", kLess | kEqual},
    {"gt", kGreater},         {"gtu", kGreater | kUnordered},          {"hi", kGreater},
    {"ge", kGreater | kEqual}, {"geu", kGreater | kEqual | kUnordered}, {"hs", kGreater | kEqual},
    {"num", kLess | kEqual | kGreater}, {"nan", kUnordered},
});

constexpr auto kCombinations = std::to_array<Named<Word>>({{"and", kAnd}, {"or", kOr}, {"xor", kXor}});

constexpr auto kFlags = std::to_array<Named<bool Options::*>>({
    {"rni", &Options::to_integer}, {"rzi", &Options::to_integer}, {"rmi", &Options::to_integer},
    {"rpi", &Options::to_integer}, {"ftz", &Options::ftz}, {"sat", &Options::sat}, {"satfinite", &Options::satfinite},
    {"relu", &Options::relu}, {"NaN", &Options::keeps_nan}, {"xorsign", &Options::xorsign}, {"hi", &Options::high},
    {"clamp", &Options::clamp},
});
// clang-format on

template <class Value, std::size_t size>
std::optional<Value> value_named(const std::array<Named<Value>, size>& table, std::string_view name) {
  const auto* const found = std::ranges::find(table, name, &Named<Value>::name);
  return found == table.end() ? std::nullopt : std::optional(found->value);
}

/// A qualifier that is in none of the tables has done its work by choosing the row.
void apply_qualifier(std::string_view word, Options& options) {
  options.rounding = value_named(kRoundings, word).value_or(options.rounding);
  options.comparison = value_named(kComparisons, word).value_or(options.comparison);
  options.combination = value_named(kCombinations, word).value_or(options.combination);
  if (const auto flag = value_named(kFlags, word)) options.*(*flag) = true;
}

Width whole_width(Type type) {
  return {type == Type::pred ? 1 : 8 * bytes_of(type), is_signed(type)};
}

Element element_of(Type type) {
  const auto floats = [&](const model::FloatFormat& format, unsigned count) {
    return Element{
        .width{8 * bytes_of(type) / count, false}, .format = format, .is_float = true, .is_pair = count == 2};
  };
  switch (type) {
    case Type::u16x2: return {.width{16, false}, .is_pair = true};
    case Type::s16x2: return {.width{16, true}, .is_pair = true};
    case Type::e4m3x2: return floats(model::kE4m3, 2);
    case Type::e5m2x2: return floats(model::kE5m2, 2);
    case Type::f16: return floats(model::kF16, 1);
    case Type::f16x2: return floats(model::kF16, 2);
    case Type::bf16: return floats(model::kBf16, 1);
    case Type::bf16x2: return floats(model::kBf16, 2);
    case Type::tf32: return floats(model::FloatFormat(8, 10), 1);
    case Type::f32: return floats(model::kF32, 1);
    case Type::f64: return floats(model::kF64, 1);
    default: return {.width = whole_width(type)};
  }
}

/// `name` is from `Form::operands`.
Type operand_type(std::string_view name, const std::vector<Type>& types) {
  if (name == "t") return types.front();
  if (name == "s") return types.back();
  // The enumeration lists each integer type before its double.
  if (name == "w") return static_cast<Type>(static_cast<int>(types.front()) + 1);
  return type_named(name).value_or(Type::pred);
}

struct Entry {
  const Form* form;
  Pattern pattern;
};

const std::vector<Entry>& entries() {
  static const std::vector<Entry> all = [] {
    std::vector<Entry> rows;
    for (const auto forms : {integer_forms(), bit_forms(), comparison_forms(), float_forms(), conversion_forms()}) {
      for (const Form& form : forms)
        rows.push_back({&form, Pattern(form.syntax)});
    }
    return rows;
  }();
  return all;
}

/// `results` decides only whether an optional one is there.
Arithmetic decode_as(const Form& form, std::span<const std::string_view> words, unsigned results) {
  const Code& code = form.code;
  Arithmetic found{.compute = code.vector_loop != nullptr && host_runs_vector_loops() ? code.vector_loop : code.loop,
                   .spread = form.spreading.spread,
                   .moves_bits = form.spreading.moves_bits};
  Options& options = found.options;
  std::vector<Type> types;
  for (const std::string_view word : words.subspan(1)) {
    if (const auto type = type_named(word)) types.push_back(*type);
    apply_qualifier(word, options);
  }

  bool is_source = false;
  for (const std::string_view name : split(form.operands, ' ')) {
    const bool is_left_out = name == "pred?" && (is_source ? options.combination == kTestAlone : results < 2);
    if (name == "carry") (is_source ? found.reads_carry : found.writes_carry) = true;
    if (name == "=") {
      is_source = true;
    } else if (!is_left_out) {
      (is_source ? found.sources : found.results).push_back(operand_type(name, types));
    }
  }

  options.rule = code.rule;
  options.second_rule = found.results.size() == 2 ? form.second_rule : nullptr;
  options.last_source = found.sources.size() - 1;
  options.result = whole_width(found.results.front());
  options.type = element_of(types.front());
  options.source = element_of(types.back());
  return found;
}

unsigned written_results(const Arithmetic& found) {
  return found.results.size() - (found.writes_carry ? 1 : 0);
}

unsigned written_sources(const Arithmetic& found) {
  return found.sources.size() - (found.reads_carry ? 1 : 0);
}

struct Match {
  const Form* form;
  Arithmetic arithmetic;
};

std::optional<Match> first_match(std::string_view mnemonic, unsigned results, unsigned sources) {
  const std::vector<std::string_view> words = split(mnemonic, '.');
  for (const Entry& entry : entries()) {
    if (!entry.pattern.matches(words)) continue;
    Arithmetic found = decode_as(*entry.form, words, results);
    if (written_results(found) == results && written_sources(found) == sources)
      return Match{entry.form, std::move(found)};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Family> all_families() {
  std::vector<Family> families;
  for (const Entry& entry : entries()) {
    Family& family = families.emplace_back(Family{.syntax = entry.form->syntax, .spellings{}});
    for (const std::string& mnemonic : entry.pattern.mnemonics()) {
      for (unsigned results = 1; results <= kMostResults; ++results) {
        const Arithmetic found = decode_as(*entry.form, split(mnemonic, '.'), results);
        if (written_results(found) != results) continue;
        const auto match = first_match(mnemonic, results, written_sources(found));
        if (match && match->form == entry.form) family.spellings.push_back({mnemonic, results, written_sources(found)});
      }
    }
  }
  return families;
}

}  // namespace gridlock::ptx::arithmetic

namespace gridlock::ptx {

std::optional<Arithmetic> find_arithmetic(std::string_view mnemonic, unsigned results, unsigned sources) {
  auto match = arithmetic::first_match(mnemonic, results, sources);
  if (!match) return std::nullopt;
  return std::move(match->arithmetic);
}

}  // namespace gridlock::ptx
