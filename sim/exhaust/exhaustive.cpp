#include "sim/exhaust/exhaustive.hpp"

#include <fmt/core.h>

#include <new>

#include <unordered_set>
#include "sim/exhaust/confirmation.hpp"
#include "sim/exhaust/pass.hpp"

namespace gridlock::sim {
namespace {

World first_world(const State& start, const Checker& checker) {
  World world{.state = start, .checker = checker, .locals = std::vector<LocalState>(start.threads.size())};
  for (Region& region : world.state.global.regions()) {
    if (region.host_bytes == nullptr) continue;
    region.bytes.assign(region.contents().begin(), region.contents().end());
    region.host_bytes = nullptr;
  }
  return world;
}

/// A pass comes to the end of a kernel last, where a broken assumption costs most. Random walks get there at once.
void learn_from_walks(SearchContext& search, const World& start, std::uint64_t& drawn) {
  constexpr unsigned kWalksWithoutNews = 4;
  const auto draw = [&] { return static_cast<unsigned>(Hasher().add(++drawn).value() >> 32); };
  std::vector<Slot> actors;
  for (unsigned quiet_walks = 0; quiet_walks < kWalksWithoutNews; ++quiet_walks) {
    World world = start;
    std::uint64_t known = search.lessons.count();
    for (std::size_t quiet = 0; quiet < 64 + (32 * world.state.threads.size()); ++quiet) {
      search.mover.list_actors(world, actors);
      if (actors.empty() || search.mover.has_finding(world)) break;
      search.mover.make(world, {.actor = actors[draw() % actors.size()], .choices = {draw() % 2 * draw()}});
      if (std::exchange(known, search.lessons.count()) != search.lessons.count()) quiet = quiet_walks = 0;
    }
  }
}

ExhaustiveResult search_from(const World& start, ThreadAutomata& automata, const ExhaustiveSettings& settings,
                             FenceOrder fences) {
  ExhaustiveResult result;
  Lessons lessons(start.state, settings);
  SearchBudget budget(settings, result.coverage);
  Mover mover(automata, lessons, budget, settings, fences);
  SearchContext search{.settings = settings, .lessons = lessons, .budget = budget, .mover = mover, .result = result};
  try {
    std::uint64_t drawn = 0;
    learn_from_walks(search, start, drawn);
    if (fences == FenceOrder::real && lessons.clocks_matter() &&
        lessons.threads_with_sc_fences() > settings.few_fencing_threads) {
      const auto deferring = [&](const ExhaustiveSettings& confirming) {
        return search_from(start, automata, confirming, FenceOrder::deferred);
      };
      if (const auto quick = confirmed(deferring, start, automata, settings)) return *quick;
    }
    while (!Pass(search, start).run()) {
      learn_from_walks(search, start, drawn);
    }
  } catch (const OutOfBudget& spent) {
    result.end = spent.end;
  } catch (const std::bad_alloc&) {
    result.end = ExhaustiveResult::End::out_of_memory;
  }
  return result;
}

}  // namespace

ExhaustiveResult search_exhaustively(const State& start, const Checker& checker, ThreadAutomata& automata,
                                     const ExhaustiveSettings& settings) {
  // A search that starts again comes to the same ends again.
  std::unordered_set<std::uint64_t> accepted;
  ExhaustiveSettings once_each = settings;
  once_each.accepts = [&](const State& finished, const std::function<Schedule()>& schedule) {
    return !accepted.insert(finished.memory_hash()).second || settings.accepts(finished, schedule);
  };
  return search_from(first_world(start, checker), automata, settings.accepts ? once_each : settings, FenceOrder::real);
}

std::optional<std::string> why_unproved(const ExhaustiveResult& result) {
  using enum ExhaustiveResult::End;
  const Coverage& coverage = result.coverage;
  const auto unfinished = [&](const char* what) {
    return fmt::format(
        "the exhaustive search ran out of {} after {} states, with no finding in any schedule of up to {} "
        "synchronizing operations",
        what, coverage.states, coverage.depth);
  };
  const auto incomplete = [&](const char* but) {
    return fmt::format("the exhaustive search met no finding in {} states, but {}", coverage.states, but);
  };
  if (result.end == out_of_time) return unfinished("time");
  if (result.end == out_of_memory) return unfinished("memory");
  if (result.end == out_of_states) return unfinished("room for states");
  if (result.end == out_of_steps) return unfinished("steps");
  if (result.forgot_stores) return incomplete("some load could have returned an older store than it was offered");
  if (result.met_racy_idiom) return incomplete("it does not try every order of the accesses that race by an idiom");
  if (result.suppressed) return incomplete("something was suppressed");
  return std::nullopt;
}

}  // namespace gridlock::sim
