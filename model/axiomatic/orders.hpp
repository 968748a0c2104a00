// Searches the two orders that an execution chooses at run time, once it is known what its reads read.
#pragma once

#include <functional>
#include <utility>

#include "model/axiomatic/outcomes.hpp"
#include "model/axiomatic/relations.hpp"

namespace gridlock::axiomatic {

class OrderSearch {
 public:
  /// `on_step` may throw, to end the search.
  OrderSearch(Executions wanted, std::function<void()> on_step) : wanted_(wanted), on_step_(std::move(on_step)) {}

  /// Derives causality order, and adds the pairs that the other two orders must then have. False if no choice of the
  /// rest can be allowed.
  [[nodiscard]] bool settle(Execution& execution) const;

  /// Completes a settled execution's Fence-SC order in each way that may be allowed.
  void for_each_fence_sc_order(const Execution& execution, const std::function<void(const Execution&)>& visit) const;

  /// Whether a settled execution is allowed with some complete coherence order that has no pair of `shunned`.
  [[nodiscard]] bool has_coherence_order(Execution execution, const Relation& shunned) const;

 private:
  [[nodiscard]] Relation rivals(const Execution& execution) const;
  [[nodiscard]] bool settle_coherence(Execution& execution) const;

  Executions wanted_;
  std::function<void()> on_step_;
};

}  // namespace gridlock::axiomatic
