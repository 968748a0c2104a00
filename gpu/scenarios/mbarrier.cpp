#include "gpu/scenarios/families.hpp"
#include "gpu/scenarios/mbarrier_kernels.cuh"

extern const gridlock::CardImage mbarrier_image;

namespace gridlock::scenarios {
namespace {

constexpr unsigned kWordsPerThread = 4;
constexpr unsigned kBytesPerThread = kWordsPerThread * sizeof(unsigned);

Program build_phases(PhaseFault fault, bool on_tokens, const Settings& settings) {
  const unsigned threads = settings.at("threads");
  const unsigned phases = settings.at("phases");
  const Buffer<unsigned> parities("parities", result_count(std::uint64_t{phases} * threads));
  const Buffer<unsigned> received("received", parities.size());
  const auto invariant = [=](const Outcome& outcome) {
    const unsigned ring = threads - 1;
    const auto parity = [&](unsigned entry) { return entry % threads == ring ? 0 : 1U << (entry / threads % 2); };
    const auto neighbour = [&](unsigned entry) {
      const unsigned self = entry % threads;
      return self == ring ? 0 : entry - self + ((self + 1) % ring) + 1;
    };
    return first_complaint({first_mismatch(outcome, parities, parity), first_mismatch(outcome, received, neighbour)});
  };
  return {.call = detail::bind_kernel(mbarrier_phases, fault, on_tokens, phases, parities, received),
          .kernel = {mbarrier_image, "mbarrier_phases"},
          .launch = {.block = threads},
          .invariant = invariant};
}

/// Tiles of consecutive numbers, and what each reader's share of each tile adds up to.
struct Tiles {
  Tiles(unsigned reader_count, unsigned tile_count)
      : readers(reader_count),
        sums("sums", result_count(std::uint64_t{tile_count} * readers)),
        input("input", counting(kWordsPerThread * sums.size())) {}

  std::string operator()(const Outcome& outcome) const {
    return first_mismatch(outcome, sums, [&](unsigned entry) {
      const unsigned first_word = (entry / readers * kWordsPerThread * readers) + (entry % readers);
      return (kWordsPerThread * first_word) + ((1 + 2 + 3) * readers);
    });
  }

  unsigned readers;
  Buffer<unsigned> sums;
  Buffer<unsigned> input;
};

Program build_transactions(unsigned surplus_bytes, const Settings& settings) {
  const unsigned threads = settings.at("threads");
  const Tiles tiles(threads, settings.at("tiles"));
  return {
      .call = detail::bind_kernel(mbarrier_transactions, surplus_bytes, settings.at("tiles"), tiles.input, tiles.sums),
      .kernel = {mbarrier_image, "mbarrier_transactions"},
      .launch = {.block = threads, .shared_bytes = kBytesPerThread * threads},
      .invariant = tiles};
}

Program build_pipeline(const Settings& settings) {
  const unsigned consumers = settings.at("threads") - 1;
  const unsigned stages = settings.at("stages");
  const Tiles tiles(consumers, settings.at("tiles"));
  return {.call = detail::bind_kernel(mbarrier_pipeline, stages, settings.at("tiles"), tiles.input, tiles.sums),
          .kernel = {mbarrier_image, "mbarrier_pipeline"},
          .launch = {.block = consumers + 1, .shared_bytes = kBytesPerThread * consumers * stages},
          .invariant = tiles};
}

}  // namespace

std::vector<Scenario> mbarrier_family() {
  using enum FindingClass;
  const std::vector<Parameter> phases{threads_parameter(64, 2), {"phases", 4, 1, 10000}};
  const std::vector<Parameter> tiles{threads_parameter(64), {"tiles", 3, 1, 10000}};
  const std::vector<Parameter> pipeline{threads_parameter(65, 2), {"stages", 2, 1, kMaxStages}, {"tiles", 6, 1, 10000}};
  const auto on_parity = [](PhaseFault fault) { return std::bind_front(build_phases, fault, false); };
  return {
      {"mbarrier/token", "several phases, waiting on tokens", phases,
       std::bind_front(build_phases, PhaseFault::none, true)},
      {"mbarrier/parity", "several phases, waiting on parity", phases, on_parity(PhaseFault::none)},
      {"mbarrier/transactions", "a bulk copy completes each phase", tiles, std::bind_front(build_transactions, 0)},
      {"mbarrier/pipeline", "a producer and consumers on a ring of full and empty barriers", pipeline, build_pipeline},
      {"mbarrier/stale-parity",
       "the parity is never flipped",
       phases,
       on_parity(PhaseFault::stale_parity),
       {race, hang, misuse}},
      {"mbarrier/lapped",
       "a waiter that does not arrive can fall two phases behind",
       phases,
       on_parity(PhaseFault::lapped),
       {hang, misuse}},
      {"mbarrier/missing-bytes",
       "more bytes are expected than copied",
       tiles,
       std::bind_front(build_transactions, 16),
       {hang}},
      {"mbarrier/init-not-published",
       "no block barrier follows init",
       phases,
       on_parity(PhaseFault::init_not_published),
       {race, misuse}},
      {"mbarrier/use-after-inval",
       "a thread arrives after inval",
       phases,
       on_parity(PhaseFault::use_after_inval),
       {misuse},
       true},
  };
}

}  // namespace gridlock::scenarios
