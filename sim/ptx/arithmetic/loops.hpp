// The loops that apply a rule to the lanes of a warp.
#pragma once

#include <algorithm>

#include "sim/ptx/arithmetic/form.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#define GRIDLOCK_VECTOR_LOOP [[gnu::target("avx2,fma"), gnu::flatten]]
#else
#include <cfenv>
#define GRIDLOCK_VECTOR_LOOP [[gnu::flatten]]
#endif

namespace gridlock::ptx::arithmetic {

bool host_runs_vector_loops();

/// The program under test may have set a rounding mode, flushing or traps for its own code.
inline bool float_environment_is_default() {
#ifdef __x86_64__
  return (_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK;
#else
  return std::fegetround() == FE_TONEAREST;
#endif
}

/// Calls `self.compute` in the default floating-point environment, then puts the host's back.
void compute_in_default_environment(const Arithmetic& self, Row* const* results, const Row* const* sources,
                                    model::LaneMask lanes);

/// For a rule with one result, three sources at most, and no branch that depends on a lane.
template <Rule rule>
GRIDLOCK_VECTOR_LOOP void all_lanes(const Arithmetic& self, Row* const* results, const Row* const* sources,
                                    model::LaneMask /*lanes*/) {
  const Options options = self.options;
  const Row& a = *sources[0];
  const Row& b = *sources[std::min(1U, options.last_source)];
  const Row& c = *sources[options.last_source];
  Row& result = *results[0];
  // Rows may coincide, but never overlap in part.
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    result[lane] = options.result.extend(rule(options, {a[lane], b[lane], c[lane], 0, 0}));
  }
}

/// As `all_lanes`, for a rule on 32 bits or fewer. To compute the upper half of every lane too, and drop it, is faster
/// than to gather the lower halves.
template <Rule rule>
GRIDLOCK_VECTOR_LOOP void all_halves(const Arithmetic& self, Row* const* results, const Row* const* sources,
                                     model::LaneMask /*lanes*/) {
  using Half [[gnu::may_alias]] = std::uint32_t;
  const Options options = self.options;
  const auto* const a = reinterpret_cast<const Half*>(sources[0]);
  const auto* const b = reinterpret_cast<const Half*>(sources[std::min(1U, options.last_source)]);
  const auto* const c = reinterpret_cast<const Half*>(sources[options.last_source]);
  Row raw;
  for (unsigned half = 0; half < 2 * model::kWarpSize; ++half) {
    reinterpret_cast<Half*>(raw.data())[half] = rule(options, {a[half], b[half], c[half], 0, 0});
  }
  Row& result = *results[0];
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    result[lane] = options.result.extend(raw[lane]);
  }
}

template <Arithmetic::Compute loop>
void with_host_floats(const Arithmetic& self, Row* const* results, const Row* const* sources, model::LaneMask lanes) {
  (float_environment_is_default() ? loop : compute_in_default_environment)(self, results, sources, lanes);
}

template <Rule rule>
constexpr Code kFast{rule, each_lane, all_lanes<rule>};
template <Rule rule>
constexpr Code kFast32{rule, each_lane, all_halves<rule>};

/// For rules that use the host's floating point.
template <Rule rule>
constexpr Code kOnHost{rule, with_host_floats<each_lane>};
template <Rule rule>
constexpr Code kFastOnHost{rule, with_host_floats<each_lane>, with_host_floats<all_lanes<rule>>};
template <Rule rule>
constexpr Code kFast32OnHost{rule, with_host_floats<each_lane>, with_host_floats<all_halves<rule>>};

/// `rule`, for one float type and no qualifier. With these known, its branches on them are compiled away.
template <Rule rule, Type type>
Word plain(const Options& /*options*/, Operands in) {
  constexpr Options kPlain{.type = element_of(type), .source = element_of(type)};
  return rule(kPlain, in);
}

/// Gives `rule` operands with nothing above their type. For a packed type, it does so for each half.
template <Rule rule>
Word by_element(const Options& options, Operands in) {
  const Width& width = options.type.width;
  const Word low = rule(options, {in.a & width.mask, in.b & width.mask, in.c & width.mask, 0, 0});
  if (!options.type.is_pair) return low;
  const Word high = rule(options, {in.a >> 16 & width.mask, in.b >> 16 & width.mask, in.c >> 16 & width.mask, 0, 0});
  return high << 16 | (low & width.mask);
}

}  // namespace gridlock::ptx::arithmetic
