#include "sim/explore/pct_policies.hpp"

#include <array>
#include <utility>

namespace gridlock::sim {

bool SiteDelays::holds_back(const Request& next, Random& random) {
  constexpr unsigned kOddsOfALine = 3;
  constexpr std::array kOddsOfAVisit{1U, 1U, 4U, 32U};
  if (is_any_of<op::Start, op::Continue>(next.instruction)) return false;
  // Drawn on first sight, because the numbers of sites differ between jobs.
  if (next.site >= odds_.size()) odds_.resize(next.site + 1);
  std::optional<unsigned>& odds = odds_[next.site];
  if (!odds) odds = random.one_in(kOddsOfALine) ? kOddsOfAVisit[random.below(kOddsOfAVisit.size())] : 0;
  return *odds != 0 && random.one_in(*odds);
}

bool LoadDelays::holds_back(Slot slot, const Request& next) {
  if (next.as<op::Load>() == nullptr) return false;
  if (slot >= is_held_.size()) is_held_.resize(slot + 1);
  is_held_[slot].flip();
  return is_held_[slot];
}

void Bystanders::note(Slot slot, const Request& next) {
  const bool signals = next.is_mbarrier(model::is_arrival) || is_any_of<op::Atomic, op::Store>(next.instruction);
  if (slot >= lasts_.size()) lasts_.resize(slot + 1);
  lasts_[slot].touched = next.operands.address;
  if (signals) lasts_[slot].signalled = next.operands.address;
}

void Bystanders::forget(Slot slot) {
  if (slot < lasts_.size()) lasts_[slot] = {};
}

bool Bystanders::contains(Slot slot) const {
  return slot < lasts_.size() && lasts_[slot].touched != lasts_[slot].signalled;
}

void FenceReversal::before_step(const State& state, Slot slot) {
  const bool may_fence = state.machine.runs_warps && !state.is_copy(slot);
  const auto* fence = may_fence ? state.threads[slot].request.as<op::Fence>() : nullptr;
  last_fenced_ = fence != nullptr && fence->order == model::Order::seq_cst;
}

std::optional<std::int64_t> FenceReversal::take_rank() {
  return std::exchange(last_fenced_, false) ? std::optional(++passed_) : std::nullopt;
}

}  // namespace gridlock::sim
