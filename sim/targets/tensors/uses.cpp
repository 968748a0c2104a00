#include "sim/targets/tensors/uses.hpp"

#include <algorithm>
#include <ranges>

namespace gridlock::sim::tensors {
namespace {

Position position_of(const Use& use) {
  return use.user->position.value_or(Position{});
}

bool can_conflict(const Use& first, const Use& second) {
  return (first.is_write || second.is_write) && !(first.is_atomic && second.is_atomic);
}

/// Whether all that would race with `earlier` also races with `later`, which is in the same stream.
bool stands_for(const Use& later, const Use& earlier) {
  return (later.is_write || !earlier.is_write) && (!later.is_atomic || earlier.is_atomic) &&
         later.bytes.plainly_holds(earlier.bytes);
}

}  // namespace

bool User::shares_an_atomic_with(const User& other) const {
  return std::ranges::any_of(atomics, [&](const auto& ours) {
    return std::ranges::any_of(other.atomics, [&](const auto& theirs) {
      return ours.first == theirs.first && ours.second.first_in_common(theirs.second);
    });
  });
}

std::vector<Clash> Uses::clashes_with(const Use& use, const StreamOrder& order) const {
  const std::optional<Position>& own = use.user->position;
  std::vector<Clash> clashes;
  for (const auto& [stream, uses] : by_stream_) {
    for (const Use& earlier : uses | std::views::reverse) {
      const Position work = position_of(earlier);
      if (own ? order.stream_follows(own->stream, work) : order.host_follows(work)) break;
      if (!can_conflict(earlier, use)) continue;
      if (const auto offset = earlier.bytes.first_in_common(use.bytes)) clashes.push_back({earlier, *offset});
    }
  }
  return clashes;
}

void Uses::add(StreamId stream, Use use) {
  // A loop repeats a few uses, and looking further back would make a long one quadratic.
  constexpr std::ptrdiff_t kMostCompared = 16;
  std::vector<Use>& uses = by_stream_[stream];
  const auto recent = uses.end() - std::min(std::ssize(uses), kMostCompared);
  uses.erase(std::remove_if(recent, uses.end(), [&](const Use& earlier) { return stands_for(use, earlier); }),
             uses.end());
  uses.push_back(std::move(use));
}

void Uses::forget_those_that_the_host_follows(const StreamOrder& order) {
  for (auto& [stream, uses] : by_stream_) {
    uses.erase(uses.begin(),
               std::ranges::find_if_not(uses, [&](const Use& use) { return order.host_follows(position_of(use)); }));
  }
  std::erase_if(by_stream_, [](const auto& each) { return each.second.empty(); });
}

bool Uses::all_precede(StreamId stream, const StreamOrder& order) const {
  return std::ranges::all_of(by_stream_, [&](const auto& each) {
    return each.second.empty() || order.stream_follows(stream, position_of(each.second.back()));
  });
}

}  // namespace gridlock::sim::tensors
