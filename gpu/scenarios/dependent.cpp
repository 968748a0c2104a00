#include "gpu/scenarios/dependent_kernels.cuh"
#include "gpu/scenarios/families.hpp"

namespace gridlock::scenarios {
namespace {

Program build_relay(RelayFault fault, const Settings& settings) {
  const unsigned kernels = settings.at("kernels");
  const Launch launch = validated({.grid = settings.at("blocks"), .block = settings.at("threads")});
  const unsigned words = launch.grid.x * launch.block.x;
  std::vector<unsigned> start = counting(words);
  start.resize(result_count(std::uint64_t{words} * (kernels + 1)));
  const Buffer<unsigned> rows("rows", start);
  const Buffer<unsigned> begun("begun", 1);
  const auto relayed = [=](unsigned entry) {
    const unsigned row = entry / words;
    return row + (row % 2 == 0 ? entry % words : words - 1 - (entry % words));
  };
  Program program{.call = detail::bind_kernel(dependent_relay, fault, 0U, rows, begun),
                  .kernel = {async_image, "dependent_relay"},
                  .launch = launch,
                  .invariant = [=](const Outcome& outcome) { return first_mismatch(outcome, rows, relayed); }};
  for (unsigned leg = 1; leg < kernels; ++leg) {
    detail::add_dependent(program.call, dependent_relay, launch, fault, leg, rows, begun);
    program.kernel.dependents.push_back(program.kernel.name);
  }
  return program;
}

}  // namespace

std::vector<Scenario> dependent_family() {
  const std::vector<Parameter> chain{threads_parameter(8), {"blocks", 2, 1, 10000}, {"kernels", 3, 2, 16}};
  const auto relay = [](RelayFault fault) { return std::bind_front(build_relay, fault); };
  return {
      {"dependent/relay", "each kernel starts early, and waits before it reads", chain, relay(RelayFault::none)},
      {"dependent/no-wait",
       "a kernel reads its predecessor's results without waiting",
       chain,
       relay(RelayFault::no_wait),
       {FindingClass::race},
       true},
      {"dependent/needs-overlap",
       "a kernel waits for its dependent, which need not start early",
       chain,
       relay(RelayFault::needs_overlap),
       {FindingClass::hang}},
  };
}

}  // namespace gridlock::scenarios
