// RapidCheck generators for launches and schedules. Launches shrink to the fewest threads; `check` itself shrinks a
// failing schedule to few preemptions.
#pragma once

#include <rapidcheck.h>

#if __has_include(<gtest/gtest.h>) && __has_include(<rapidcheck/gtest.h>)
#include <gtest/gtest.h>
// This must follow GoogleTest.
#include <rapidcheck/gtest.h>
#endif

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "gridlock/detail/checks.hpp"

/// Fails the property, with the whole report, unless the report is clean.
#define GL_RC_ASSERT_CLEAN(...)                                        \
  do {                                                                 \
    const ::gridlock::Report& gl_report = (__VA_ARGS__);               \
    if (!gl_report.clean()) RC_FAIL(::gridlock::to_string(gl_report)); \
  } while (false)

namespace gridlock::gen {

struct LaunchLimits {
  unsigned min_threads = 1;  ///< A block.
  unsigned max_threads = 96;
  unsigned min_blocks = 1;
  unsigned max_blocks = 1;
  unsigned dimensions = 3;  ///< 1 gives shapes along x only.
  unsigned x_multiple = 1;  ///< 32 gives rows of whole warps.
  bool cooperative = false;
};

namespace detail {

/// Fewest first. Every count is tried up to 64, and beyond that ones that close in on the failing count.
inline std::vector<Dim3> smaller_shapes(Dim3 shape, unsigned least, unsigned unit) {
  constexpr unsigned kTriedOneByOne = 64;
  const auto count = static_cast<unsigned>(shape.count()) / unit;
  std::vector<Dim3> shapes;
  for (unsigned units = least; units < count; units += units < least + kTriedOneByOne ? 1 : (count - units + 1) / 2) {
    shapes.emplace_back(units * unit);
  }
  if (shape.y != 1 || shape.z != 1) shapes.emplace_back(count * unit);
  // A fault may need the other dimensions, so each also shrinks by itself.
  for (const Dim3 smaller : {Dim3(unit, shape.y, shape.z), Dim3(shape.x - unit, shape.y, shape.z),
                             Dim3(shape.x, shape.y - 1, shape.z), Dim3(shape.x, shape.y, shape.z - 1)}) {
    const bool has_depth = smaller.y != 1 || smaller.z != 1;
    if (has_depth && smaller != shape && smaller.count() >= std::uint64_t{least} * unit) shapes.push_back(smaller);
  }
  return shapes;
}

/// Moves a divisor of `units`, of at most `most`, out of it.
inline unsigned split_off(unsigned& units, unsigned most, std::uint64_t pick) {
  std::vector<unsigned> divisors;
  for (unsigned divisor = 1; divisor <= std::min(units, most); ++divisor) {
    if (units % divisor == 0) divisors.push_back(divisor);
  }
  const unsigned divisor = pick % 2 == 0 ? 1 : divisors[pick / 2 % divisors.size()];
  units /= divisor;
  return divisor;
}

inline rc::Gen<Dim3> shape(unsigned least_count, unsigned most_count, unsigned dimensions, unsigned unit) {
  constexpr unsigned kMostDepth = 64;
  constexpr unsigned kMostHeight = 1024;
  if (unit == 0 || least_count == 0 || (least_count + unit - 1) / unit > most_count / unit) {
    throw InputError("no shape lies within these LaunchLimits");
  }
  const unsigned least = (least_count + unit - 1) / unit;
  const unsigned most = most_count / unit;
  return [=](const rc::Random& source, int /*size*/) {
    rc::Random random = source;
    unsigned units = least + static_cast<unsigned>(random.next() % (most - least + 1));
    const unsigned depth = split_off(units, dimensions >= 3 ? kMostDepth : 1, random.next());
    const unsigned height = split_off(units, dimensions >= 2 ? kMostHeight : 1, random.next());
    return rc::shrinkable::shrinkRecur(Dim3(units * unit, height, depth), [=](Dim3 larger) {
      return rc::seq::fromContainer(smaller_shapes(larger, least, unit));
    });
  };
}

}  // namespace detail

/// Every number of threads within the limits is equally likely.
inline rc::Gen<Launch> launch(const LaunchLimits& limits = {}) {
  return rc::gen::apply(
      [limits](Dim3 grid, Dim3 block) {
        return Launch{.grid = grid, .block = block, .cooperative = limits.cooperative};
      },
      detail::shape(limits.min_blocks, limits.max_blocks, limits.dimensions, 1),
      detail::shape(limits.min_threads, limits.max_threads, limits.dimensions, limits.x_multiple));
}

/// Options for a short search from a random seed. The seed does not shrink, so a smaller launch gets the same search.
inline rc::Gen<Options> search(std::uint64_t schedules = 20) {
  return rc::gen::map(
      rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>())),
      [schedules](std::uint32_t seed) { return Options{.schedules = schedules, .seed = seed, .tries_fixes = false}; });
}

/// One lenient schedule for `Options::schedule`: random turns of the launch's threads, which shrink to fewer.
inline rc::Gen<Schedule> schedule(const Launch& launch) {
  constexpr unsigned kMostSteps = 8;
  const auto below = [](std::uint64_t bound) {
    return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, static_cast<unsigned>(bound)));
  };
  const auto turn = rc::gen::apply(
      [](unsigned block, unsigned thread, unsigned steps) { return Turn{.thread = {block, thread}, .steps = steps}; },
      below(launch.grid.count() * launch.devices), below(launch.block.count()), below(kMostSteps + 1));
  return rc::gen::map(rc::gen::container<std::vector<Turn>>(turn),
                      [](std::vector<Turn> turns) { return Schedule{.turns = std::move(turns), .lenient = true}; });
}

}  // namespace gridlock::gen

namespace gridlock {

/// RapidCheck finds this by its name when it prints a counterexample.
inline void showValue(const Options& options, std::ostream& out) {  // NOLINT(readability-identifier-naming)
  out << "{.schedules = " << options.schedules.value_or(0) << ", .seed = " << options.seed << '}';
}

}  // namespace gridlock
