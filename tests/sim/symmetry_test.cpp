// The search with symmetry, the search without it and sampling are held against each other, on generated kernels.
#include <fmt/core.h>

#include <array>
#include <set>

#include "gridlock/rapidcheck.hpp"
#include "sim/explore/exhaustive_check.hpp"
#include "tests/support.hpp"

namespace gridlock::generated {
namespace {

enum class Action : std::uint8_t {
  add,
  exchange,
  compare_and_swap,
  load,
  store,
  fence,
  plain_load,
  plain_store,
  sync_threads,
  await_at_least,
  await_equal,
  count_tries,
  exchange_until_changed,
  take_thread_index,
  take_block_index,
  keep_own_result,
  tally_result,
  assert_not,
  count
};

enum class Guard : std::uint8_t { always, first_thread, first_block, last_block, holds_zero, holds_more, count };

constexpr unsigned kSharedWord = 2;
constexpr unsigned kValues = 3;

struct Statement {
  Action action;
  Guard guard;
  std::uint8_t word;
  std::uint8_t value;
  bool orders;  ///< Acquires or releases.
};

struct Script {
  std::array<Statement, 6> statements{};
  unsigned length = 0;
  bool leaves_digest = false;
  bool uses_shared = false;
};

bool passes(Guard guard, unsigned held) {
  switch (guard) {
    case Guard::first_thread: return threadIdx.x == 0;
    case Guard::first_block: return blockIdx.x == 0;
    case Guard::last_block: return blockIdx.x == gridDim.x - 1;
    case Guard::holds_zero: return held == 0;
    case Guard::holds_more: return held != 0;
    default: return true;
  }
}

/// Returns what the thread holds afterwards.
unsigned perform(const Statement& statement, Ptr<unsigned> word, unsigned held, Ptr<unsigned> results) {
  const cuda::atomic_ref<unsigned, cuda::thread_scope_device> strong(*word);
  const auto order = [&](cuda::memory_order wanted) { return statement.orders ? wanted : cuda::memory_order_relaxed; };
  const cuda::memory_order both = order(cuda::memory_order_acq_rel);
  const cuda::memory_order acquire = order(cuda::memory_order_acquire);
  unsigned value = statement.value;
  switch (statement.action) {
    case Action::add: return strong.fetch_add(1, both);
    case Action::exchange: return strong.exchange(value, both);
    case Action::compare_and_swap: return strong.compare_exchange_strong(value, value + 1, both) ? 0 : 1;
    case Action::load: return strong.load(acquire);
    case Action::store: strong.store(value + held, order(cuda::memory_order_release)); break;
    case Action::fence: statement.orders ? __threadfence() : __threadfence_block(); break;
    case Action::plain_load: return *word;
    case Action::plain_store: *word = value; break;
    case Action::sync_threads: __syncthreads(); break;
    case Action::await_at_least:
      while (strong.load(acquire) < value) {
      }
      break;
    case Action::await_equal:
      while (strong.load(acquire) != value) {
      }
      break;
    case Action::count_tries:
      for (held = 0; strong.load(acquire) < value;) {
        held = min(held + 1, 2U);
      }
      break;
    case Action::exchange_until_changed:
      while (strong.exchange(held, both) == value) {
      }
      break;
    case Action::take_thread_index: return threadIdx.x;
    case Action::take_block_index: return blockIdx.x;
    case Action::keep_own_result: results[kValues + (blockIdx.x * blockDim.x) + threadIdx.x] = held; break;
    case Action::tally_result: atomicAdd(results + (held % kValues), 1); break;
    default: GL_ASSERT(held != value + 1);
  }
  return held;
}

void interpret(Script script, Ptr<unsigned> words, Ptr<unsigned> results) {
  GL_SHARED(unsigned, shared_word, 1);
  if (script.uses_shared) {
    if (threadIdx.x == 0) *shared_word = 0;
    __syncthreads();
  }
  unsigned held = 0;
  unsigned digest = 0;
  for (const Statement& statement : std::span(script.statements).first(script.length)) {
    if (!passes(statement.guard, held)) continue;
    held = perform(statement, statement.word == kSharedWord ? shared_word : words + statement.word, held, results);
    if (script.leaves_digest) digest = (5 * digest) + held;
  }
  // The sum shows what threads have seen, but not which thread saw what.
  if (script.leaves_digest) atomicAdd(results, (digest * digest * digest) + (digest << 16));
}

template <class T>
T below(T limit) {
  return static_cast<T>(*rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, static_cast<unsigned>(limit))));
}

Script any_script(unsigned threads) {
  constexpr unsigned kStatementsInAll = 12;
  Script script{.length = 1 + below(kStatementsInAll / threads), .leaves_digest = below(2) == 1};
  RC_LOG() << "digest " << script.leaves_digest << '\n';
  for (Statement& statement : std::span(script.statements).first(script.length)) {
    statement = {.action = below(Action::count),
                 .guard = below(3) == 2 ? below(Guard::count) : Guard::always,
                 .word = static_cast<std::uint8_t>(below(5) % (kSharedWord + 1)),
                 .value = static_cast<std::uint8_t>(below(kValues)),
                 .orders = below(2) == 1};
    script.uses_shared |= statement.word == kSharedWord;
    RC_LOG() << fmt::format("action {}, guard {}, word {}, value {}, orders {}\n", static_cast<int>(statement.action),
                            static_cast<int>(statement.guard), statement.word, statement.value, statement.orders);
  }
  return script;
}

Options any_machine() {
  constexpr unsigned kProgressModels = 6;
  Options options{.memory = below(3) == 2 ? MemoryModel::sc : MemoryModel::ptx};
  if (below(3) == 2) options.progress = static_cast<ProgressModel>(below(kProgressModels));
  if (below(4) == 3) options.resident_blocks = 1 + below(2U);
  if (below(4) == 3) options.block_order = BlockOrder::any;
  RC_LOG() << fmt::format("memory {}, progress {}, resident {}, order {}\n", static_cast<int>(options.memory),
                          static_cast<int>(options.progress), options.resident_blocks.value_or(0),
                          static_cast<int>(options.block_order));
  return options;
}

using Outcomes = std::set<std::pair<std::vector<unsigned>, std::vector<unsigned>>>;

struct Trial {
  Launch launch;
  Options options = any_machine();
  Buffer<unsigned> words{"words", kSharedWord};
  Buffer<unsigned> results{"results", kValues + threads()};
  detail::KernelCall call = detail::bind_kernel(interpret, any_script(threads()), words, results);

  [[nodiscard]] unsigned threads() const { return launch.grid.x * launch.block.x; }

  [[nodiscard]] Options collecting(Outcomes& outcomes) const {
    Options changed = options;
    changed.invariant = [&](const Outcome& outcome) {
      outcomes.emplace(outcome[words], outcome[results]);
      return std::string();
    };
    return changed;
  }

  /// With no sampling before it.
  sim::KernelSearch search(bool symmetry, Outcomes& outcomes) const {
    Options changed = collecting(outcomes);
    changed.symmetry = symmetry;
    return sim::search_every_schedule(sim::Subject(call, launch, changed), {}, sim::Deadline(changed.timeout));
  }

  [[nodiscard]] Report sample(Outcomes& outcomes) const {
    Options changed = collecting(outcomes);
    changed.schedules = 20;
    changed.shrink = false;
    return detail::check_call(call, launch, changed);
  }

  [[nodiscard]] Report replay(const Schedule& schedule) const {
    RC_LOG() << "replaying " << schedule << '\n';
    Options changed = options;
    changed.schedule = schedule;
    return detail::check_call(call, launch, changed);
  }
};

Launch any_launch() {
  constexpr auto kShapes = std::to_array<Launch>(
      {{.block = 2}, {.grid = 2}, {.block = 3}, {.grid = 3}, {.grid = 2, .block = 2}, {.block = 4}});
  const Launch launch = kShapes.at(below(kShapes.size()));
  RC_LOG() << launch << '\n';
  return launch;
}

RC_GTEST_PROP(GeneratedKernels, GetOneVerdictAndOneSetOfOutcomesFromEverySearch, ()) {
  const Trial trial{.launch = any_launch()};
  Outcomes with_symmetry;
  Outcomes without;
  Outcomes sampled;
  const sim::KernelSearch reduced = trial.search(true, with_symmetry);
  const sim::KernelSearch full = trial.search(false, without);
  const Report sampling = trial.sample(sampled);
  RC_LOG() << sampling;

  RC_ASSERT(reduced.failure.has_value() == full.failure.has_value());
  RC_ASSERT(reduced.why_unproved.value_or("").empty());
  RC_ASSERT(full.why_unproved.value_or("").empty());
  if (reduced.failure && full.failure) {
    const Report replayed = trial.replay(*reduced.failure);
    RC_ASSERT(replayed.verdict == Verdict::findings);
    RC_ASSERT(trial.replay(*full.failure).verdict == Verdict::findings);
    RC_TAG(std::string(to_string(replayed.findings[0].kind)));
    return;
  }
  RC_ASSERT(sampling.findings.empty());
  RC_ASSERT(with_symmetry == without);
  RC_ASSERT(std::ranges::includes(without, sampled));
  RC_ASSERT(reduced.coverage.states <= full.coverage.states);
  RC_TAG(std::string(reduced.coverage.states < full.coverage.states ? "proved in fewer states" : "proved"));
}

}  // namespace
}  // namespace gridlock::generated
