// What a synchronizing step costs, with every check on, as a multiple of a bare Boost.Fiber yield among as many fibers;
// and the memory of a grid barrier over a whole H100. docs/performance.md holds the figures.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <boost/fiber/fiber.hpp>
#include <boost/fiber/fixedsize_stack.hpp>
#include <boost/fiber/operations.hpp>
#include <chrono>
#include <vector>

#include "gpu/scenarios/scenario.hpp"
#include "sim/explore/simulator_threads.hpp"

namespace gridlock {
namespace {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::duration<double, std::nano>;

constexpr std::uint64_t kLeastSteps = 1'000'000;

/// Without creating and ending the fibers, under Boost's own scheduler.
Nanoseconds bare_yield(std::uint64_t fibers) {
  constexpr std::size_t kStackBytes = 8192;
  const std::uint64_t laps = 2 + (kLeastSteps / fibers);
  bool is_over = false;
  std::vector<boost::fibers::fiber> yielders;
  yielders.reserve(fibers);
  while (yielders.size() < fibers) {
    yielders.emplace_back(std::allocator_arg, boost::fibers::fixedsize_stack(kStackBytes), [&is_over] {
      while (!is_over) {
        boost::this_fiber::yield();
      }
    });
  }
  boost::this_fiber::yield();
  const Clock::time_point start = Clock::now();
  for (std::uint64_t lap = 0; lap < laps; ++lap) {
    boost::this_fiber::yield();
  }
  const Nanoseconds elapsed = Clock::now() - start;
  is_over = true;
  std::ranges::for_each(yielders, &boost::fibers::fiber::join);
  return elapsed / (laps * (fibers + 1));
}

/// Whole schedules of the default mix, with their set-up and plain accesses, after a first that creates the fibers.
Nanoseconds simulated_step(const scenarios::Program& program) {
  const Options options;
  const sim::Subject subject(program.call, program.launch, options);
  Nanoseconds cost{};
  sim::run_on_simulator_threads(
      subject, 1, sim::Deadline(options.timeout), [&](sim::Simulator& simulator, unsigned /*job*/) {
        const auto steps_of = [&](std::uint64_t index, std::uint64_t expected) {
          const auto scheduler = sim::make_scheduler(Strategy::mixed, 1, index, expected);
          const sim::Run run = simulator.run(*scheduler, sim::Logging::nothing, [] { return false; });
          if (run.ending != sim::Ending::finished || run.failed())
            throw std::runtime_error("a benchmark's kernel is not clean");
          return run.state.steps;
        };
        const std::uint64_t first = steps_of(0, 0);
        const Clock::time_point start = Clock::now();
        std::uint64_t steps = 0;
        for (std::uint64_t index = 0; index < 3 || steps < kLeastSteps; ++index) {
          steps += steps_of(index, first);
        }
        cost = Nanoseconds(Clock::now() - start) / steps;
      });
  return cost;
}

scenarios::Program program_of(const char* name, const std::vector<std::string>& assignments) {
  const scenarios::Scenario& scenario = scenarios::find(name);
  return scenario.build(scenarios::settings_for(scenario, assignments));
}

void step(benchmark::State& state, const char* name, const std::vector<std::string>& assignments) {
  const scenarios::Program program = program_of(name, assignments);
  while (state.KeepRunning()) {
    const Nanoseconds yield = bare_yield(program.launch.grid.count() * program.launch.block.count());
    const Nanoseconds simulated = simulated_step(program);
    state.counters = {{"step_ns", simulated.count()}, {"yield_ns", yield.count()}, {"ratio", simulated / yield}};
  }
}

// This runs first, because the peak is the whole process's.
void full_grid_memory(benchmark::State& state) {
  const scenarios::Program program = program_of("groups/grid-sync", {"blocks=1056", "threads=256"});
  while (state.KeepRunning()) {
    if (!scenarios::check(program, {.schedules = 3}).clean()) state.SkipWithError("the grid barrier is not clean");
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_GB"] = static_cast<double>(usage.ru_maxrss) * 1024 / 1e9;
}

void once(benchmark::internal::Benchmark* benchmark) {
  benchmark->Iterations(1)->Unit(benchmark::kMillisecond);
}

BENCHMARK(full_grid_memory)->Apply(once);
BENCHMARK_CAPTURE(step, counter_barrier_64, "counter-barrier/correct", {"threads=64"})->Apply(once);
BENCHMARK_CAPTURE(step, counter_barrier_1024, "counter-barrier/correct", {"threads=1024"})->Apply(once);
BENCHMARK_CAPTURE(step, mbarrier_1024, "mbarrier/token", {"threads=1024"})->Apply(once);
BENCHMARK_CAPTURE(step, warp_reduce_1024, "warp-reduce/block", {"threads=256"})->Apply(once);
BENCHMARK_CAPTURE(step, lock_1024, "workgroup/lock", {"blocks=32", "threads=32"})->Apply(once);
BENCHMARK_CAPTURE(step, grid_sync_270336, "groups/grid-sync", {"blocks=1056", "threads=256"})->Apply(once);

}  // namespace
}  // namespace gridlock

BENCHMARK_MAIN();
