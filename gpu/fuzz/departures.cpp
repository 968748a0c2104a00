#include "gpu/fuzz/departures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "gpu/fuzz/program_text.hpp"
#include "gridlock/vocabulary.hpp"
#include "model/float_format.hpp"
#include "model/geometry.hpp"

namespace gridlock::fuzz {
namespace {

/// An atomic on shared memory with one operand, in pieces of text.
struct SharedAtomic {
  const Operation& operation;
  const Operand& place;
  const Operand& operand;
  std::string result;  ///< Empty for `red`.
  std::string address;
  std::string value;

  [[nodiscard]] const char* space() const {
    if (place.kind == Operand::Kind::generic_address) return "";
    return place.rank ? ".shared::cluster" : ".shared";
  }
};

std::optional<SharedAtomic> shared_atomic(const Operation& operation) {
  const std::size_t first = operation.opcode() == "atom" ? 1 : 0;
  const bool is_atomic = (first == 1 || operation.opcode() == "red") && !operation.has("async") && !operation.until;
  if (!is_atomic || operation.operands.size() != first + 2) return std::nullopt;
  const Operand& place = operation.operands[first];
  const std::string& text = operation.operand_text;
  if (!place.name.starts_with('s') || operation.operands.back().kind != Operand::Kind::value) return std::nullopt;
  return SharedAtomic{.operation = operation,
                      .place = place,
                      .operand = operation.operands.back(),
                      .result = first == 1 ? operation.operands[0].name : "",
                      .address = text.substr(text.find('['), text.find(']') - text.find('[') + 1),
                      .value = text.substr(text.find_last_of(", ") + 1)};
}

/// The statements that replace it, or nothing.
using Rewrite = std::function<std::string(const SharedAtomic&)>;

bool is_remote(const SharedAtomic& atomic, const Shape& shape) {
  const std::uint32_t blocks = (atomic.operation.who & everyone_in(shape)).blocks;
  for (unsigned block = 0; block < kMostBlocks; ++block) {
    if ((blocks >> block & 1) != 0 && atomic.place.rank.value_or(block % shape.cluster) == block % shape.cluster)
      return false;
  }
  return true;
}

/// ptxas makes a load and a store of these, when their word is another block's. It adds two halves as one integer.
std::string as_load_and_store(const SharedAtomic& atomic, const Shape& shape) {
  const Operation& operation = atomic.operation;
  const std::string type = operation.mnemonic.substr(operation.mnemonic.rfind('.') + 1);
  const bool is_pair = type.ends_with("16x2");
  const bool is_long_integer = type.ends_with("64") && type != "f64";
  constexpr std::array kOps{"add", "min", "max", "and", "or", "xor"};
  const auto* op = std::ranges::find_if(kOps, [&](const char* word) { return operation.has(word); });
  if (!is_remote(atomic, shape) || op == kOps.end() || !(is_pair || is_long_integer)) return "";
  const char* sum = is_pair ? "x999" : "t999";
  return fmt::format(
      "{0} ld.relaxed.cluster{1}.b{2} {3}, {4}\n"
      "{0} {5}.{6} {7}, {3}, {8}\n"
      "{0} st.relaxed.cluster{1}.b{2} {4}, {7}\n",
      to_string(operation.who), atomic.space(), is_pair ? 32 : 64, atomic.result.empty() ? sum : atomic.result,
      atomic.address, *op, is_pair ? "u32" : type, sum, atomic.value);
}

/// ptxas adds f64 in a loop, with the operands in either order. The first wins if both are NaN, as in an exchange.
std::string with_operand_first(const SharedAtomic& atomic) {
  const Operation& operation = atomic.operation;
  const Formula& formula = atomic.operand.formula;
  if (!operation.has("add") || !operation.has("f64") || formula.per_thread != 0 || formula.per_block != 0) return "";
  Who with_nan = operation.who;
  model::for_each_lane(operation.who.lanes, [&](unsigned lane) {
    if (!model::kF64.is_nan(formula.at(0, lane))) with_nan.lanes &= ~model::lane_bit(lane);
  });
  if (with_nan.lanes == 0) return "";
  Operation others = operation;
  others.who.lanes &= ~with_nan.lanes;
  return fmt::format("{0} mov.b64 {1}, 0\n{2}\n{3} or.b64 t999, {4}, {5}\n{3} atom{6}.exch.b64 {1}, {7}, t999\n",
                     to_string(operation.who), atomic.result.empty() ? "t999" : atomic.result, to_string(others),
                     to_string(with_nan), atomic.value, model::kF64.quieted(0), atomic.space(), atomic.address);
}

/// ptxas takes a pair of halves whose bits are the constant 1 for the integer 1, if no result is wanted.
std::string as_integer_increment(const SharedAtomic& atomic) {
  const Formula& formula = atomic.operand.formula;
  const bool adds_one = atomic.operation.mnemonic.ends_with("16x2") && formula.is_constant() && formula.at(0, 0) == 1;
  if (!adds_one || !atomic.result.empty()) return "";
  return fmt::format("{} red{}.add.u32 {}, 1", to_string(atomic.operation.who), atomic.space(), atomic.address);
}

/// Empty if nothing changes.
std::optional<Program> rewritten(const Program& program, const Rewrite& rewrite) {
  bool has_changed = false;
  const std::string text = to_string(program, [&](const Operation& operation) {
    const std::optional<SharedAtomic> atomic = shared_atomic(operation);
    std::string replacement = atomic ? rewrite(*atomic) : "";
    has_changed |= !replacement.empty();
    return replacement.empty() ? to_string(operation) : replacement;
  });
  try {
    return has_changed ? std::optional(parse_program(text, program.origin)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // It has grown past a limit, so the disagreement stays unexplained.
  }
}

}  // namespace

std::vector<AsCompiled> as_it_may_be_compiled(const Program& program) {
  constexpr unsigned kMostSwaps = 6;
  std::vector<AsCompiled> variants;
  // Each bit of `swaps` stands for one statement that could have its operands swapped.
  for (unsigned swaps = 0, swappable = 0; swaps < 1U << std::min(swappable, kMostSwaps); ++swaps) {
    for (const bool splits : {false, true}) {
      swappable = 0;
      bool has_split = false;
      std::optional<Program> variant = rewritten(program, [&](const SharedAtomic& atomic) {
        if (std::string swapped = with_operand_first(atomic); !swapped.empty()) {
          return (swaps >> std::min(swappable++, kMostSwaps) & 1) != 0 ? swapped : "";
        }
        std::string split = splits ? as_load_and_store(atomic, program.shape) : "";
        has_split |= !split.empty();
        return split;
      });
      if (variant && has_split == splits)
        variants.push_back({splits ? "remote-atomic" : "two-nans", *std::move(variant)});
    }
  }
  if (std::optional<Program> variant = rewritten(program, as_integer_increment)) {
    variants.push_back({"pair-increment", *std::move(variant)});
  }
  return variants;
}

}  // namespace gridlock::fuzz
