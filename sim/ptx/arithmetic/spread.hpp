// Which bits of a result are undefined, given those of the sources. Each is an `Arithmetic::Spread`.
#pragma once

#include "sim/ptx/arithmetic/form.hpp"

namespace gridlock::ptx::arithmetic {

using Words = std::span<const Word>;

/// A bit of the result is a constant or a copy of a bit of the first `data_sources`; the other sources say which.
Word spread_by_moving(const Arithmetic& self, Words values, Words undefined, unsigned data_sources);

template <unsigned data_sources>
constexpr Spreading kMoves{[](const Arithmetic& self, Words values, Words undefined) {
                             return spread_by_moving(self, values, undefined, data_sources);
                           },
                           true};

/// A bit of the result depends on the same bit of up to three sources, and on a fourth as a whole.
Word spread_bitwise(const Arithmetic& self, Words values, Words undefined);
constexpr Spreading kBitwise{spread_bitwise};
constexpr Spreading kMasks{spread_bitwise, true};

/// Carries only run upward.
Word spread_in_sum(const Arithmetic& self, Words values, Words undefined);
constexpr Spreading kSum{spread_in_sum};

/// The low bits of a product, plus a third source if there is one.
Word spread_in_product(const Arithmetic& self, Words values, Words undefined);
constexpr Spreading kProduct{spread_in_product};

/// The halves of a packed type keep to themselves.
Word spread_by_element(const Arithmetic& self, Words values, Words undefined);
constexpr Spreading kByElement{spread_by_element};

/// Two sources, each converted into one half of the result, the first into the upper.
Word spread_into_halves(const Arithmetic& self, Words values, Words undefined);
constexpr Spreading kIntoHalves{spread_into_halves};

/// The defined bits may settle a comparison, or the predicate that it is combined with may.
Word spread_in_comparison(const Arithmetic& self, Words values, Words undefined);
constexpr Spreading kCompares{spread_in_comparison};

}  // namespace gridlock::ptx::arithmetic
