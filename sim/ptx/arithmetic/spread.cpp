#include "sim/ptx/arithmetic/spread.hpp"

namespace gridlock::ptx::arithmetic {
namespace {

using SourceWords = std::array<Word, kMostSources>;

/// Without the bits above each source's type, and with zero for the sources that the instruction lacks.
SourceWords as_read(const Arithmetic& self, Words words) {
  SourceWords read{};
  for (std::size_t source = 0; source < self.sources.size(); ++source) {
    read[source] = words[source] & bits_of(self.sources[source]);
  }
  return read;
}

bool any_set(const SourceWords& words, unsigned first = 0) {
  return std::any_of(words.begin() + first, words.end(), [](Word word) { return word != 0; });
}

Word whole_result(const Arithmetic& self) {
  return self.options.result.extend(~Word{0});
}

Word result_for(const Arithmetic& self, const SourceWords& in) {
  return self.options.result.extend(self.options.rule(self.options, {in[0], in[1], in[2], in[3], in[4]}));
}

Word from_lowest_upward(const Arithmetic& self, Word undefined) {
  return self.options.result.extend(undefined | -undefined);
}

/// The outcomes that some filling of the undefined bits may give.
Word possible_outcomes(const Element& type, const SourceWords& known, const SourceWords& unknown) {
  if (type.is_float) return kLess | kEqual | kGreater | kUnordered;
  const Width& width = type.width;
  const auto least = [&](unsigned source) {
    return width.rank((known[source] & ~unknown[source]) | (unknown[source] & width.sign));
  };
  const auto most = [&](unsigned source) {
    return width.rank((known[source] | unknown[source]) & ~(unknown[source] & width.sign));
  };
  Word outcomes = 0;
  if (least(0) < most(1)) outcomes |= kLess;
  if (most(0) > least(1)) outcomes |= kGreater;
  if (((known[0] ^ known[1]) & ~(unknown[0] | unknown[1])) == 0) outcomes |= kEqual;
  return outcomes;
}

}  // namespace

Word spread_everywhere(const Arithmetic& self, Words /*values*/, Words undefined) {
  return any_set(as_read(self, undefined)) ? whole_result(self) : 0;
}

Word spread_by_moving(const Arithmetic& self, Words values, Words undefined, unsigned data_sources) {
  const SourceWords unknown = as_read(self, undefined);
  if (any_set(unknown, data_sources)) return whole_result(self);
  SourceWords in = as_read(self, values);
  std::copy_n(unknown.begin(), data_sources, in.begin());
  return result_for(self, in);
}

Word spread_bitwise(const Arithmetic& self, Words values, Words undefined) {
  const SourceWords known = as_read(self, values);
  const SourceWords unknown = as_read(self, undefined);
  if (any_set(unknown, 3)) return whole_result(self);
  // Flipping all the undefined bits of each subset of the sources tries every case at every position.
  const Word result = result_for(self, known);
  const unsigned subsets = 1U << std::min<std::size_t>(self.sources.size(), 3);
  Word changed = 0;
  for (unsigned subset = 1; subset < subsets; ++subset) {
    SourceWords in = known;
    for (unsigned source = 0; source < 3; ++source) {
      in[source] ^= (subset >> source & 1) != 0 ? unknown[source] : 0;
    }
    changed |= result_for(self, in) ^ result;
  }
  return changed;
}

Word spread_in_sum(const Arithmetic& self, Words /*values*/, Words undefined) {
  const SourceWords unknown = as_read(self, undefined);
  return from_lowest_upward(self, unknown[0] | unknown[1]);
}

Word spread_in_product(const Arithmetic& self, Words values, Words undefined) {
  const SourceWords known = as_read(self, values);
  const SourceWords unknown = as_read(self, undefined);
  // A factor's defined low zeros move the other's undefined bits up, and a defined zero removes them.
  const auto lowest_possible_bit = [&](unsigned source) {
    const Word possible = known[source] | unknown[source];
    return possible & -possible;
  };
  return from_lowest_upward(self,
                            unknown[0] * lowest_possible_bit(1) | unknown[1] * lowest_possible_bit(0) | unknown[2]);
}

Word spread_by_element(const Arithmetic& self, Words values, Words undefined) {
  if (!self.options.type.is_pair) return spread_everywhere(self, values, undefined);
  const SourceWords unknown = as_read(self, undefined);
  const Word any = unknown[0] | unknown[1] | unknown[2];
  return ((any & 0xffff) != 0 ? 0xffffU : 0) | (any >> 16 != 0 ? 0xffff0000U : 0);
}

Word spread_into_halves(const Arithmetic& self, Words /*values*/, Words undefined) {
  const SourceWords unknown = as_read(self, undefined);
  const Width& half = self.options.type.width;
  return (unknown[0] != 0 ? half.mask << half.bits : 0) | (unknown[1] != 0 ? half.mask : 0);
}

Word spread_in_comparison(const Arithmetic& self, Words values, Words undefined) {
  const Options& options = self.options;
  const SourceWords known = as_read(self, values);
  const SourceWords unknown = as_read(self, undefined);
  if (unknown[2] != 0) return whole_result(self);
  if (!any_set(unknown)) return 0;

  const Word by_test = options.combination >> (2 * known[2]) & 0b11;
  const bool test_matters = by_test == 0b01 || by_test == 0b10;
  const Word outcomes = possible_outcomes(options.source, known, unknown);
  const bool test_is_open = (outcomes & options.comparison) != 0 && (outcomes & ~options.comparison) != 0;
  return test_matters && test_is_open ? whole_result(self) : 0;
}

}  // namespace gridlock::ptx::arithmetic
