#include <fmt/core.h>

#include <cmath>

#include "gpu/scenarios/families.hpp"
#include "gpu/scenarios/warp_reduce_kernels.cuh"

extern const gridlock::CardImage warp_reduce_image;

namespace gridlock::scenarios {
namespace {

/// Inputs for some calls of a reduction, and the check that x = 0 ends with each row's sum.
template <class T>
struct Rows {
  Rows(Dim3 shape, unsigned calls)
      : block(shape), input("input", values(calls * block.count())), output("output", input.size()) {}

  /// As floats these are no multiples of a power of two, so a sum's last bits depend on the order of the additions.
  static std::vector<T> values(std::size_t count) {
    std::vector<T> result(count);
    for (std::size_t index = 0; index < count; ++index) {
      result[index] = static_cast<T>((index * index % 1009) + (7 * index)) / T{3};
    }
    return result;
  }

  std::string operator()(const Outcome& outcome) const {
    constexpr double kTolerance = std::is_integral_v<T> ? 0 : 1e-5;
    const std::vector<T> terms = outcome[input];
    const std::vector<T> totals = outcome[output];
    for (unsigned first = 0; first < terms.size(); first += block.x) {
      double sum = 0;
      for (unsigned entry = first; entry < first + block.x; ++entry) {
        sum += contributes(entry % block.count()) ? terms[entry] : 0;
      }
      if (std::abs(totals[first] - sum) > kTolerance * sum)
        return fmt::format("`output[{}]` is {}, not {}", first, totals[first], sum);
    }
    return {};
  }

  Dim3 block;
  Buffer<T> input;
  Buffer<T> output;
};

Program build_single(const Settings& settings) {
  const Launch launch = validated({.block = {protocols::kWarpSize, settings.at("y")}});
  const Rows<int> rows(launch.block, 1);
  return {.call = detail::bind_kernel(reduce_single_warp, rows.input, rows.output),
          .kernel = {warp_reduce_image, "reduce_single_warp"},
          .launch = launch,
          .invariant = rows};
}

Program build_floats(bool first_barrier, const Settings& settings) {
  const Launch launch = validated({.block = block_from(settings)});
  const Rows<float> rows(launch.block, 2);
  return {.call = detail::bind_kernel(reduce_floats, first_barrier, rows.input, rows.output),
          .kernel = {warp_reduce_image, "reduce_floats"},
          .launch = launch,
          .invariant = rows};
}

Program build_on_counter_barrier(const Settings& settings) {
  const Launch launch = validated({.block = block_from(settings)});
  const Rows<int> rows(launch.block, 2);
  return {.call = detail::bind_kernel(reduce_on_counter_barrier, rows.input, rows.output),
          .kernel = {warp_reduce_image, "reduce_on_counter_barrier"},
          .launch = launch,
          .invariant = rows};
}

}  // namespace

std::vector<Scenario> warp_reduce_family() {
  using enum FindingClass;
  const auto floats = [](bool first_barrier) { return std::bind_front(build_floats, first_barrier); };
  return {
      {"warp-reduce/single", "one warp, with some predicates false", {{"y", 1, 1, 32}}, build_single},
      {"warp-reduce/block", "a 3-D block of floats, reduced twice", block_parameters({64, 2, 2}), floats(true)},
      {"warp-reduce/on-counter-barrier", "the counter barrier serves as its barrier", block_parameters(96),
       build_on_counter_barrier},
      {"warp-reduce/no-first-barrier",
       "reduced twice without the first barrier",
       block_parameters({64, 2, 2}),
       floats(false),
       {race},
       true},
      {"warp-reduce/partial-warp",
       "x is 48, so a shuffle reads a lane that does not exist",
       block_parameters(48),
       floats(true),
       {misuse, memory},
       true},
  };
}

}  // namespace gridlock::scenarios
