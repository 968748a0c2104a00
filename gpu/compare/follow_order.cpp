#include "gpu/compare/follow_order.hpp"

#include <algorithm>

#include "model/atomic.hpp"
#include "sim/report/legend.hpp"

namespace gridlock::gpu {

using sim::Slot;
using sim::State;

bool FollowOrder::changes_variable(const State& state, Slot slot) const {
  if (state.is_copy(slot)) return false;
  const sim::Request& request = state.threads[slot].request;
  const auto* atomic = request.as<sim::op::Atomic>();
  const sim::Address address = request.operands.address;
  if (atomic == nullptr || simulator_.legend().variable(address.region).name != order_.variable) {
    return false;
  }
  const std::vector<sim::Region>& regions =
      (address.is_shared() ? state.block_at(slot).shared : state.global).regions();
  const auto region = std::ranges::find(regions, address.region, &sim::Region::id);
  const unsigned size = model::size_of(atomic->type);
  if (region == regions.end() || address.offset < 0 || address.offset + size > std::ssize(region->bytes)) return false;
  const std::uint64_t old = sim::load_bits(region->bytes.data() + address.offset, size);
  return model::updated_value(sim::update_of(*atomic, request.operands), old).value_or(old) != old;
}

Slot FollowOrder::next_actor(const State& state) {
  const bool has_next = position_ < order_.threads.size();
  const std::optional<Slot> next = has_next ? state.slot_of(order_.threads[position_]) : std::nullopt;
  if (next && state.runnable.contains(*next) && changes_variable(state, *next)) {
    ++position_;
    return *next;
  }
  Slot slot = sim::next_in_order(state);
  for (std::size_t tried = 0; tried < state.runnable.size(); ++tried, slot = state.runnable.next_from(slot + 1)) {
    if (!changes_variable(state, slot)) return slot;
  }
  throw OrderImpossible{position_};
}

void FollowOrder::end_run(const State& /*state*/) {
  if (position_ != order_.threads.size()) throw OrderImpossible{position_};
}

}  // namespace gridlock::gpu
