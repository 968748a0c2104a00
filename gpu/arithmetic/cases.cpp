#include "gpu/arithmetic/cases.hpp"

#include <random>

#include "model/float_real.hpp"

namespace gridlock::gpu::arithmetic {
namespace {

using model::FloatFormat;
using model::Real;
using ptx::Type;
using ptx::arithmetic::Element;
using ptx::arithmetic::element_of;

constexpr unsigned kEdges = 16;
constexpr auto kNearest = model::Rounding::nearest_even;

Word edge_value(const Element& element, unsigned index) {
  const FloatFormat& format = element.format;
  const Word top = Word{1} << (element.width.bits - 1);
  if (!element.is_float) {
    return std::array<Word, kEdges>{0, 1, 2, 8, 16, 31, 32, 33, 63, 64, 256, top - 1, top, top + 1, ~Word{1}, ~Word{0}}
        .at(index);
  }
  const std::array<Word, kEdges / 2> magnitudes{0,
                                                1,
                                                format.least_normal(),
                                                format.one(),
                                                format.largest(),
                                                format.infinity(),
                                                format.infinity() + 1,
                                                format.quieted(format.infinity()) + 1};
  return magnitudes.at(index / 2) | (index % 2 * top);
}

/// Only the engine's raw output is used, which the C++ standard fixes; and only once in an expression, so that the
/// order of the draws is fixed too.
class CaseMaker {
 public:
  explicit CaseMaker(const std::vector<Type>& sources) : sources_(sources) {}

  /// First every pair of edge values for the first two sources, then random cases.
  Case make(std::size_t index) {
    const bool is_edge = index < (sources_.size() == 1 ? kEdges : kEdges * kEdges);
    Case made{};
    for (std::size_t source = 0; source < sources_.size(); ++source) {
      const Element element = element_of(sources_[source]);
      const auto edge = static_cast<unsigned>(source < 2 ? index >> (4 * source) : random_()) % kEdges;
      const Word low = is_edge ? edge_value(element, edge) : value_after(made, source, element);
      made[source] = low & element.width.mask;
      if (element.is_pair) made[source] |= (any_value(element) & element.width.mask) << element.width.bits;
      made[source] |= random_() & ~ptx::bits_of(sources_[source]);
    }
    return made;
  }

 private:
  Word below(Word limit) { return random_() % limit; }

  Word nudged(Word word) { return word + below(5) - 2; }

  /// A number whose bits are all set in a narrow range, so that results are often exact or ties.
  Word few_bits() {
    const Word bits = random_();
    return bits >> below(64);
  }

  Word any_integer(const Element& element) {
    switch (below(6)) {
      case 0: return below(70);
      case 1: return nudged(Word{1} << below(element.width.bits));
      case 2: return -few_bits();
      case 3: return few_bits();
      case 4: {
        const Word bits = few_bits();
        return bits << below(element.width.bits);
      }
      default: return random_();
    }
  }

  /// A random number with `digits` significant bits, the top one worth 2^`exponent`.
  Word float_near(const FloatFormat& format, int exponent, int digits) {
    const Word bits = random_();
    const Word significand = (bits | Word{1} << 63) >> (64 - digits);
    return encode(format, {.negative = bits % 2 == 1, .exponent = exponent - digits + 1, .significand = significand},
                  model::Rounding::toward_zero);
  }

  Word any_float(const FloatFormat& format) {
    // Where the ranges of the integer types and the narrower formats end.
    constexpr std::array kLimits{-150, -149, -134, -133, -127, -126, -25, -24, -17, -15, -14, -10, -7,
                                 -1,   0,    7,    8,    15,   16,   23,  31,  32,  52,  63,  64,  127};
    const int limit = kLimits.at(below(kLimits.size()));
    const int modest = static_cast<int>(below(16)) - 7;
    const int digits = static_cast<int>(below(format.fraction_bits() + 1)) + 1;
    switch (below(8)) {
      case 0: return nudged(float_near(format, limit, 1));
      case 1: return float_near(format, limit, digits);
      case 2: return float_near(format, format.least_exponent() + modest, digits);
      case 3: return float_near(format, modest, digits);
      case 4:
      case 5: return float_near(format, modest, 60);
      case 6: {
        const Word power = float_near(format, limit + 1, 1);
        return power - (Word{1} << (digits - 1));
      }
      default: return random_();
    }
  }

  Word any_value(const Element& element) {
    if (below(6) == 0) return edge_value(element, below(kEdges));
    return element.is_float ? any_float(element.format) : any_integer(element);
  }

  /// Some values are made to tie with the earlier sources, to cancel them, or to take a product or a quotient to the
  /// edge of the normal numbers.
  Word value_after(const Case& earlier, std::size_t source, const Element& element) {
    if (source == 0 || sources_[source] != sources_[0] || below(4) != 0) return any_value(element);
    if (!element.is_float) return nudged(earlier[0]);
    const FloatFormat& format = element.format;
    const Real first = decode(format, earlier[0] & element.width.mask);
    const Real second = decode(format, earlier[1] & element.width.mask);
    const Real least = decode(format, format.least_normal());
    if (source == 2) return nudged(encode(format, product(first, second), kNearest) ^ format.sign());
    switch (below(4)) {
      case 0: return nudged(earlier[0]);
      case 1: return nudged(earlier[0] ^ format.sign());
      case 2: return nudged(encode(format, quotient(least, first), kNearest));
      default: return nudged(encode(format, quotient(first, least), kNearest));
    }
  }

  const std::vector<Type>& sources_;
  std::mt19937_64 random_{1};
};

}  // namespace

std::span<const Case> CaseBook::cases_for(const std::vector<Type>& sources) {
  std::vector<Case>& cases = cases_[sources];
  if (cases.empty()) {
    CaseMaker maker(sources);
    for (std::size_t index = 0; index < count_; ++index)
      cases.push_back(maker.make(index));
  }
  return cases;
}

std::vector<Answer> simulate(const ptx::Arithmetic& instruction, std::span<const Case> cases) {
  std::array<ptx::Row, ptx::kMostSources> in{};
  std::array<ptx::Row, ptx::kMostResults> out{};
  std::vector<const ptx::Row*> sources(instruction.sources.size());
  std::vector<ptx::Row*> results(instruction.results.size());
  std::ranges::generate(sources, [row = in.data()]() mutable { return row++; });
  std::ranges::generate(results, [row = out.data()]() mutable { return row++; });
  const Word kept = ptx::bits_of(instruction.results.front());

  std::vector<Answer> answers(cases.size());
  for (std::size_t first = 0; first < cases.size(); first += model::kWarpSize) {
    for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
      for (std::size_t source = 0; source < sources.size(); ++source)
        in[source][lane] = cases[first + lane][source];
    }
    instruction.compute(instruction, results.data(), sources.data(), ~model::LaneMask{0});
    for (unsigned lane = 0; lane < model::kWarpSize; ++lane)
      answers[first + lane] = {out[0][lane] & kept, out[1][lane]};
  }
  return answers;
}

}  // namespace gridlock::gpu::arithmetic
