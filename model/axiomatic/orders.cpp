#include "model/axiomatic/orders.hpp"

#include "model/axiomatic/axioms.hpp"

namespace gridlock::axiomatic {
namespace {

std::optional<Relation::Pair> first_unordered(const Relation& pairs, const Relation& order) {
  return (pairs - order - order.inverse()).first_pair();
}

Execution with_pair(Execution execution, Relation Execution::* order, std::size_t first, std::size_t second) {
  (execution.*order).add(first, second);
  return execution;
}

}  // namespace

// PTX ISA, "Coherence Order": writes that race need not be related. No axiom is the easier to obey for a further pair,
// so only rivals are ever ordered by choice.
Relation OrderSearch::rivals(const Execution& execution) const {
  const FixedRelations& fixed = *execution.fixed;
  return wanted_ == Executions::sequentially_consistent ? fixed.conflicts : fixed.conflicts & fixed.morally_strong;
}

// This only saves time: each pair that it adds is one whose opposite the axioms would refuse.
bool OrderSearch::settle_coherence(Execution& execution) const {
  on_step_();
  const Relation& atomics = execution.fixed->read_modify_write;
  const Relation rival = rivals(execution);
  const Relation rival_writes = rival & execution.fixed->write_pairs;
  const Relation sources = execution.reads_from.inverse();
  Relation& coherence = execution.coherence_order;
  Relation forced = execution.causality_order.then(sources) & rival_writes;
  do {
    coherence = (coherence | forced).transitive_closure();
    const Relation after_atomic = atomics.inverse().then(reads_before(execution) & rival);
    const Relation before_its_source = (coherence & rival).then(atomics.inverse()).then(sources);
    forced = ((after_atomic | before_its_source) & rival_writes) - coherence;
  } while (!forced.is_empty());
  return is_allowed(execution, wanted_);
}

bool OrderSearch::settle(Execution& execution) const {
  derive_causality(execution);
  const FixedRelations& fixed = *execution.fixed;
  execution.fence_sc_order = execution.fence_sc_order | (execution.base_causality_order & fixed.fence_sc_pairs);
  execution.coherence_order = execution.causality_order & fixed.write_pairs;
  return settle_coherence(execution);
}

// PTX ISA, "Fence-SC Order"
void OrderSearch::for_each_fence_sc_order(const Execution& execution,
                                          const std::function<void(const Execution&)>& visit) const {
  const std::optional<Relation::Pair> open = first_unordered(execution.fixed->fence_sc_pairs, execution.fence_sc_order);
  if (!open) return visit(execution);
  for (const auto& [first, second] : {*open, Relation::Pair(open->second, open->first)}) {
    Execution ordered = with_pair(execution, &Execution::fence_sc_order, first, second);
    if (settle(ordered)) for_each_fence_sc_order(ordered, visit);
  }
}

bool OrderSearch::has_coherence_order(Execution execution, const Relation& shunned) const {
  const Relation rival_writes = rivals(execution) & execution.fixed->write_pairs;
  execution.coherence_order = execution.coherence_order | (shunned.inverse() & rival_writes);
  if (!settle_coherence(execution) || !(execution.coherence_order & shunned).is_empty()) return false;
  const std::optional<Relation::Pair> open = first_unordered(rival_writes, execution.coherence_order);
  return !open ||
         has_coherence_order(with_pair(execution, &Execution::coherence_order, open->first, open->second), shunned) ||
         has_coherence_order(with_pair(execution, &Execution::coherence_order, open->second, open->first), shunned);
}

}  // namespace gridlock::axiomatic
