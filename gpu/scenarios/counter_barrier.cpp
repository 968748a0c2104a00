#include <fmt/core.h>

#include "gpu/scenarios/counter_barrier_kernels.cuh"
#include "gpu/scenarios/families.hpp"

extern const gridlock::CardImage counter_barrier_image;

namespace gridlock::scenarios {
namespace {

struct Ring {
  unsigned threads;
  unsigned limit;
  unsigned start;
  Buffer<unsigned> tickets;
  Buffer<unsigned> received;

  [[nodiscard]] unsigned first_ticket(unsigned round) const {
    return static_cast<unsigned>((start + std::uint64_t{round} * threads) % limit);
  }

  /// A round's tickets are its own only if nobody entered the next before everyone had entered this one.
  [[nodiscard]] std::string complaint(const Outcome& outcome) const {
    const std::vector<unsigned> taken = outcome[tickets];
    std::vector<bool> is_taken(taken.size());
    for (unsigned entry = 0; entry < taken.size(); ++entry) {
      const unsigned round = entry / threads;
      const unsigned place = taken[entry] - first_ticket(round);
      if (place >= threads || is_taken[(round * threads) + place]) {
        return fmt::format("thread {} holds ticket {} in round {}, which is taken or not of that round",
                           entry % threads, taken[entry], round);
      }
      is_taken[(round * threads) + place] = true;
    }
    return first_mismatch(outcome, received,
                          [&](unsigned entry) { return (entry / threads * threads) + ((entry + 1) % threads) + 1; });
  }

  [[nodiscard]] AtomicOrder order(const Outcome& outcome) const {
    const std::vector<unsigned> taken = outcome[tickets];
    AtomicOrder result{.variable = "counter", .threads = std::vector<ThreadId>(taken.size())};
    for (unsigned entry = 0; entry < taken.size(); ++entry) {
      const unsigned round = entry / threads;
      result.threads.at((round * threads) + (taken[entry] - first_ticket(round))) = {.thread = entry % threads};
    }
    return result;
  }
};

Program build(CounterFault fault, const Settings& settings) {
  const Launch launch = validated({.block = block_from(settings)});
  const auto threads = static_cast<unsigned>(launch.block.count());
  const unsigned bits = settings.at("bits");
  const unsigned rounds = settings.at("rounds");
  const unsigned full_limit = protocols::CounterBarrier<>::limit_for(bits, threads);
  if (full_limit < 2 * threads) {
    throw InputError(fmt::format("a counter of {} bits cannot hold two rounds of {} threads", bits, threads));
  }
  const unsigned limit = fault == CounterFault::one_round_limit ? threads : full_limit;
  const unsigned rounds_to_wrap = settings.at("wrap_after") % (limit / threads);
  const std::size_t entries = result_count(std::uint64_t{rounds} * threads);
  const Ring ring{.threads = threads,
                  .limit = limit,
                  .start = rounds_to_wrap == 0 ? 0 : limit - (rounds_to_wrap * threads),
                  .tickets = {"tickets", entries},
                  .received = {"received", entries}};
  return {
      .call = detail::bind_kernel(counter_barrier_ring, fault, bits, ring.start, rounds, ring.tickets, ring.received),
      .kernel = {counter_barrier_image, "counter_barrier_ring"},
      .launch = launch,
      .invariant = [ring](const Outcome& outcome) { return ring.complaint(outcome); },
      .schedule_dependent = {"tickets"},
      .order = [ring](const Outcome& outcome) { return ring.order(outcome); }};
}

/// `wrap_after` starts the counter that many rounds below its limit; 0 starts it at 0.
std::vector<Parameter> parameters(unsigned threads, unsigned wrap_after) {
  std::vector<Parameter> list = block_parameters(threads);
  list.insert(list.end(), {{"rounds", 4, 1, 10000}, {"bits", 32, 2, 32}, {"wrap_after", wrap_after, 0, 10000}});
  return list;
}

}  // namespace

std::vector<Scenario> counter_barrier_family() {
  using enum FindingClass;
  const auto with = [](CounterFault fault) { return std::bind_front(build, fault); };
  return {
      {"counter-barrier/correct", "a fence follows the loop", parameters(64, 0), with(CounterFault::none)},
      {"counter-barrier/wraparound", "the counter starts two rounds below its limit", parameters(96, 2),
       with(CounterFault::none)},
      {"counter-barrier/as-published",
       "no fence follows the loop",
       parameters(64, 0),
       with(CounterFault::no_fence_after_wait),
       {race},
       true},
      {"counter-barrier/no-wrap-check",
       "the loop ignores the ticket, across a wrap",
       parameters(64, 2),
       with(CounterFault::no_wrap_check),
       {hang}},
      {"counter-barrier/one-round-limit",
       "the counter wraps every round",
       parameters(64, 0),
       with(CounterFault::one_round_limit),
       {hang}},
      {"counter-barrier/plain-add",
       "atomicAdd overflows at 2^32, in the middle of a round",
       parameters(96, 2),
       with(CounterFault::plain_add),
       {assertion, race, hang}},
  };
}

}  // namespace gridlock::scenarios
