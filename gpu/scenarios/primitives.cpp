#include "gpu/scenarios/families.hpp"
#include "gpu/scenarios/primitives_kernels.cuh"

extern const gridlock::CardImage primitives_image;

namespace gridlock::scenarios {
namespace {

Program build_atomics(const Settings& /*settings*/) {
  // As floats: zeros, subnormals, the least normal, 1, 3, 2^24, infinities and NaNs.
  const Buffer<unsigned> edges(
      "edges", {0U, 1U, 5U, 6U, 0x00800000U, 0x80800001U, 0x3f800000U, 0x40400000U, 0x4b800000U, 0x7f800000U,
                0xff800000U, 0x7fffffffU, 0x80000000U, 0x80000001U, 0xfffffffeU, 0xffffffffU});
  const auto count = static_cast<unsigned>(edges.size());
  const unsigned threads = count * count;
  return {.call = detail::bind_kernel(primitive_atomics, count, edges, Buffer<unsigned>("cells", threads),
                                      Buffer<unsigned>("table", std::size_t{threads} * kAtomicColumns)),
          .kernel = {primitives_image, "primitive_atomics"},
          .launch = {.block = threads}};
}

auto table_of(void (*kernel)(Ptr<unsigned>), const char* name, unsigned threads, unsigned columns) {
  return [=](const Settings& /*settings*/) {
    return Program{.call = detail::bind_kernel(kernel, Buffer<unsigned>("table", std::size_t{threads} * columns)),
                   .kernel = {primitives_image, name},
                   .launch = {.block = threads}};
  };
}

}  // namespace

std::vector<Scenario> primitives_family() {
  return {
      {"primitives/atomics", "every 32-bit atomic on edge values, in global and shared memory", {}, build_atomics},
      {"primitives/warp",
       "shuffles, votes, matches and reductions",
       {},
       table_of(primitive_warp, "primitive_warp", 32, kWarpColumns)},
      {"primitives/barriers",
       "named barriers, reductions and exits",
       {},
       table_of(primitive_barriers, "primitive_barriers", 100, kBarrierColumns)},
      {"primitives/mbarrier",
       "pending counts, drops, bytes and parities",
       {},
       table_of(primitive_mbarrier, "primitive_mbarrier", 1, kMbarrierColumns)},
  };
}

}  // namespace gridlock::scenarios
