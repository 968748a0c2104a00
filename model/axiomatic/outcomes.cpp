#include "model/axiomatic/outcomes.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "model/axiomatic/candidate.hpp"
#include "model/axiomatic/endless_spin.hpp"
#include "model/axiomatic/orders.hpp"
#include "model/axiomatic/steering.hpp"

namespace gridlock::axiomatic {
namespace {

struct GivenUp : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Whether any two of its instructions conflict without being morally strong.
bool may_race(const Program& program) {
  std::vector<Event> accesses;
  for (const Thread& thread : program.threads) {
    for (const Instruction& instruction : thread.code) {
      if (!accesses_memory(instruction)) continue;
      accesses.push_back({.kind = may_write(instruction) ? Event::Kind::write : Event::Kind::read,
                          .location = program.addresses[instruction.address].location,
                          .thread = &thread,
                          .instruction = &instruction});
    }
  }
  return std::ranges::any_of(accesses, [&](const Event& x) {
    return std::ranges::any_of(accesses, [&](const Event& y) { return conflict(x, y) && !are_morally_strong(x, y); });
  });
}

class Enumeration {
 public:
  Enumeration(const Program& program, const Settings& settings)
      : program_(program),
        settings_(settings),
        orders_(settings.executions, [this] { check_time(); }),
        steering_(steering_of(program)),
        may_race_(may_race(program)) {}

  Allowed run() && {
    try {
      explore(Candidate(program_, settings_.loop_bound));
    } catch (const GivenUp& reason) {
      allowed_.unfinished = reason.what();
    }
    return std::move(allowed_);
  }

 private:
  void check_time() const {
    if (settings_.should_stop && settings_.should_stop()) throw GivenUp("the time ran out");
  }

  // The first read that has writes open to it takes each in turn, and then waits for a later one. So each reads-from
  // relation is built once.
  void explore(Candidate candidate) {
    if (candidate.is_too_large()) {
      throw GivenUp("an execution has more than " + std::to_string(kMaxEvents) +
                    " reads, writes and fences, or a thread runs more than " + std::to_string(kMaxPathInstructions) +
                    " instructions");
    }
    Execution execution = candidate.execution();
    if (!orders_.settle(execution)) return;
    if (candidate.some_path_ends(Path::End::loop_bound)) {
      allowed_.reached_loop_bound = true;
      // It has no outcome, so only a race can be learned from it.
      if (!may_race_) return;
    }
    if (candidate.every_read_has_a_value()) {
      return orders_.for_each_fence_sc_order(execution, [&](const Execution& ordered) { judge(candidate, ordered); });
    }
    for (std::size_t read = 0; read < candidate.events().size(); ++read) {
      const std::vector<std::size_t> writes = candidate.sources_open_to(read);
      for (const std::size_t write : writes) {
        Candidate next = candidate;
        next.give(read, write);
        explore(std::move(next));
      }
      if (!writes.empty() && !candidate.defer(read)) return;
    }
  }

  void judge(const Candidate& candidate, const Execution& execution) {
    const Relation races = data_races(execution);
    if (!races.is_empty()) note_races(candidate, execution, races);
    if (candidate.some_path_ends(Path::End::loop_bound)) {
      if (!races.is_empty()) note_endless_spin(candidate, execution);
      return;
    }
    Outcome outcome;
    for (const Path& path : candidate.paths()) {
      std::vector<Value>& registers = outcome.registers.emplace_back();
      for (const std::optional<Value>& value : path.registers) {
        registers.push_back(value.value_or(0));
      }
    }
    choose_last_writes(candidate, execution, outcome, Relation(races.events()));
  }

  void note_races(const Candidate& candidate, const Execution& execution, const Relation& races) {
    const std::vector<Event>& events = candidate.events();
    const Relation overwritten = overwritten_before(execution);
    for (std::size_t x = 0; x < events.size(); ++x) {
      for (std::size_t y = x + 1; y < events.size(); ++y) {
        if (!races.has(x, y)) continue;
        const Race race{.first = {candidate.thread_of(events[x]), events[x].instruction},
                        .second = {candidate.thread_of(events[y]), events[y].instruction},
                        .is_overwritten = overwritten.has(x, y) || overwritten.has(y, x)};
        if (!is_news(events[x].location, race)) continue;
        if (!orders_.has_coherence_order(execution, Relation(events.size()))) return;
        allowed_.races[events[x].location] = race;
        allowed_.has_race = true;
      }
    }
  }

  [[nodiscard]] bool is_news(std::size_t location, const Race& race) const {
    const auto known = allowed_.races.find(location);
    return known == allowed_.races.end() || (known->second.is_overwritten && !race.is_overwritten);
  }

  void note_endless_spin(const Candidate& candidate, const Execution& execution) {
    if (!allowed_.racy_spin.empty() || settings_.executions == Executions::sequentially_consistent) return;
    const std::optional<EndlessSpin> spin = endless_spin_of(candidate, steering_);
    if (spin && orders_.has_coherence_order(execution, spin->shunned)) allowed_.racy_spin = spin->spinners;
  }

  // A location ends with the value of any write that none follows in coherence order. There are several if they race.
  void choose_last_writes(const Candidate& candidate, const Execution& execution, Outcome& outcome,
                          const Relation& shunned) {
    const std::vector<Event>& events = candidate.events();
    const std::size_t location = outcome.memory.size();
    if (location == program_.locations.size()) return note_outcome(execution, outcome, shunned);
    for (std::size_t last = 0; last < events.size(); ++last) {
      if (!events[last].is_write() || events[last].location != location) continue;
      if (execution.coherence_order.has_successor(last)) continue;
      Relation itself(events.size());
      itself.add(last, last);
      outcome.memory.push_back(events[last].value.value_or(0));
      choose_last_writes(candidate, execution, outcome, shunned | itself.then(execution.fixed->conflicts));
      outcome.memory.pop_back();
    }
  }

  void note_outcome(const Execution& execution, const Outcome& outcome, const Relation& shunned) {
    check_time();
    if (allowed_.outcomes.contains(outcome) || !orders_.has_coherence_order(execution, shunned)) return;
    outcome_values_ += outcome.memory.size();
    for (const std::vector<Value>& registers : outcome.registers) {
      outcome_values_ += registers.size();
    }
    if (outcome_values_ > kMaxOutcomeValues) {
      throw GivenUp("the outcomes hold more than " + std::to_string(kMaxOutcomeValues) + " values in all");
    }
    allowed_.outcomes.insert(outcome);
  }

  const Program& program_;
  const Settings& settings_;
  OrderSearch orders_;
  Steering steering_;
  bool may_race_;
  Allowed allowed_;
  std::size_t outcome_values_ = 0;
};

}  // namespace

Allowed allowed_outcomes(const Program& program, const Settings& settings) {
  return Enumeration(program, settings).run();
}

}  // namespace gridlock::axiomatic
