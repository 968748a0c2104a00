// Finds a mnemonic's row in the tables, and gives its operands their types.
#include "sim/ptx/arithmetic/arithmetic.hpp"

#include <stdexcept>

#include "sim/ptx/arithmetic/catalog.hpp"
#include "sim/ptx/arithmetic/loops.hpp"
#include "sim/ptx/arithmetic/pattern.hpp"

namespace gridlock::ptx::arithmetic {
namespace {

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
      for (const Form& form : forms) {
        rows.push_back({&form, Pattern(form.syntax)});
      }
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
    if (written_results(found) == results && written_sources(found) == sources) {
      return Match{entry.form, std::move(found)};
    }
  }
  return std::nullopt;
}

}  // namespace

Arithmetic instruction_for(const Spelling& spelling) {
  auto match = first_match(spelling.mnemonic, spelling.results, spelling.sources);
  if (!match) throw std::invalid_argument("no such instruction: " + spelling.mnemonic);
  return std::move(match->arithmetic);
}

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
