#include "sim/exhaust/exhaustive.hpp"

#include <fmt/core.h>

#include <new>
#include <unordered_map>

#include "sim/exhaust/confirmation.hpp"
#include "sim/exhaust/pass.hpp"

namespace gridlock::sim {
namespace {

World first_world(const State& start, const Checker& checker) {
  World world{.state = start, .checker = checker, .locals = std::vector<LocalState>(start.threads.size())};
  for (Region& region : world.state.global.regions()) {
    if (region.host_bytes == nullptr) continue;
    region.bytes.assign(region.contents().begin(), region.contents().end());
    region.notice_host_writes(0, region.flags.size());
    region.was_left_unwritten = false;
    region.host_bytes = nullptr;
  }
  return world;
}

/// A breadth-first pass reaches the end of a kernel last, when restarting for a broken assumption costs most. Random
/// walks find such breaks early.
void learn_from_walks(SearchContext& search, const World& start, std::uint64_t& drawn) {
  constexpr unsigned kWalksWithoutNews = 4;
  const auto draw = [&] { return static_cast<unsigned>(Hasher().add(++drawn).value() >> 32); };
  std::vector<Slot> actors;
  for (unsigned quiet_walks = 0; quiet_walks < kWalksWithoutNews; ++quiet_walks) {
    World world = start;
    std::uint64_t known = search.assumptions.count();
    for (std::size_t quiet = 0; quiet < 64 + (32 * world.state.threads.size()); ++quiet) {
      search.transitions.list_actors(world, actors);
      if (actors.empty() || search.transitions.has_finding(world)) break;
      search.transitions.make(world, {.actor = actors[draw() % actors.size()], .choices = {draw() % 2 * draw()}});
      if (search.assumptions.count() == known) continue;
      known = search.assumptions.count();
      quiet = 0;
      quiet_walks = 0;
    }
  }
}

/// One search, with fences of one kind.
class OneSearch {
 public:
  OneSearch(const World& start, ThreadAutomata& automata, const ExhaustiveSettings& settings, FenceOrder fences)
      : start_(start),
        assumptions_(start.state, settings),
        budget_(settings, result_.coverage),
        transitions_(automata, assumptions_, budget_, settings, fences),
        context_{.settings = settings,
                 .assumptions = assumptions_,
                 .budget = budget_,
                 .transitions = transitions_,
                 .result = result_} {}

  /// The threads whose `fence.sc` can be told apart by their order, as far as a few walks show.
  std::size_t count_fencing_threads() {
    within_budget([this] { walk(); });
    return assumptions_.clocks_matter() ? assumptions_.threads_with_sc_fences() : 0;
  }

  ExhaustiveResult run() {
    within_budget([this] {
      if (drawn_ == 0) walk();
      while (!Pass(context_, start_).run()) {
        walk();
      }
    });
    return result_;
  }

 private:
  void walk() { learn_from_walks(context_, start_, drawn_); }

  void within_budget(const std::function<void()>& work) {
    try {
      if (result_.end == ExhaustiveResult::End::complete) work();
    } catch (const OutOfBudget& spent) {
      result_.end = spent.end;
    } catch (const std::bad_alloc&) {
      result_.end = ExhaustiveResult::End::out_of_memory;
    }
  }

  const World& start_;
  ExhaustiveResult result_;
  SearchAssumptions assumptions_;
  SearchBudget budget_;
  Transitions transitions_;
  SearchContext context_;
  std::uint64_t drawn_ = 0;
};

ExhaustiveResult search_from(const World& start, ThreadAutomata& automata, ExhaustiveSettings settings) {
  OneSearch exact(start, automata, settings, FenceOrder::real);
  const std::size_t fencing_threads = exact.count_fencing_threads();
  if (fencing_threads <= settings.few_fencing_threads || settings.ignores_races) return exact.run();
  const auto deferring = [&](const ExhaustiveSettings& confirming) {
    return OneSearch(start, automata, confirming, FenceOrder::deferred).run();
  };
  const std::optional<ExhaustiveResult> quick = confirmed(deferring, start, automata, settings);
  if (!quick) return exact.run();
  if (quick->end != ExhaustiveResult::End::failed) return *quick;
  // Only the real fences give a shortest failure. `exact` reads its settings as it goes.
  settings.max_states = settings.max_states.value_or(kStatesToShorten) / (1 + (fencing_threads / 4));
  const ExhaustiveResult shortest = exact.run();
  return shortest.end == ExhaustiveResult::End::failed ? shortest : *quick;
}

}  // namespace

ExhaustiveResult search_exhaustively(const State& start, const Checker& checker, ThreadAutomata& automata,
                                     const ExhaustiveSettings& settings) {
  // A restarted search reaches the same final states again.
  std::unordered_map<std::uint64_t, bool> is_accepted;
  ExhaustiveSettings once_each = settings;
  once_each.accepts = [&](const State& finished, const std::function<Schedule()>& schedule) {
    const auto [known, is_new] = is_accepted.try_emplace(finished.memory_hash());
    if (is_new) known->second = settings.accepts(finished, schedule);
    return known->second;
  };
  try {
    return search_from(first_world(start, checker), automata, settings.accepts ? once_each : settings);
  } catch (const std::bad_alloc&) {
    return {.end = ExhaustiveResult::End::out_of_memory};
  }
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
    return fmt::format("the exhaustive search had no finding in {} states, but {}", coverage.states, but);
  };
  if (result.end == out_of_time) return unfinished("time");
  if (result.end == out_of_memory) return unfinished("memory");
  if (result.end == out_of_states) return unfinished("room for states");
  if (result.end == out_of_steps) return unfinished("steps");
  if (result.forgot_stores) {
    return incomplete(
        "it did not try every stale value that some load could return: a store far behind the newest, a vector store "
        "read as one element or the reverse, or a store known only through a shuffle");
  }
  if (result.met_racy_idiom) return incomplete("it does not try every order of a race that is only a warning");
  if (result.gap != nullptr) return incomplete(result.gap);
  if (result.suppressed) return incomplete("something was suppressed");
  return std::nullopt;
}

}  // namespace gridlock::sim
