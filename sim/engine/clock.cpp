#include "sim/engine/clock.hpp"

namespace gridlock::sim {

const ClockTree& Views::operator[](View view) const {
  static const ClockTree kNothing;
  return trees_ ? trees_->of[static_cast<std::size_t>(view)] : kNothing;
}

ClockTree& Views::edit(View view) {
  if (!trees_) {
    trees_ = new Trees;
  } else if (trees_->use_count() > 1) {
    trees_ = new Trees(*trees_);
  }
  return trees_->of[static_cast<std::size_t>(view)];
}

void Views::join_different(const Views& other, Tag tag) {
  bool other_suffices = true;
  for (std::uint32_t index = 0; trees_ && index < kViewCount; ++index) {
    const ClockTree& theirs = other.trees_->of[index];
    ClockTree joint = trees_->of[index];
    joint.join(theirs, tag.lineage == 0 ? tag : Tag{.lineage = tag.lineage + index, .version = tag.version});
    other_suffices = other_suffices && joint.is_same_tree(theirs);
    if (!joint.is_same_tree(trees_->of[index])) edit(static_cast<View>(index)) = std::move(joint);
  }
  if (other_suffices) trees_ = other.trees_;
}

void Clock::fence_every_proxy() {
  views = {};
  views.edit(View::proxied_global) = seen;
  views.edit(View::proxied_shared) = seen;
}

ClockTree Clock::known_in_time() const {
  ClockTree all = seen;
  for (const View view : kViewsInTime) {
    all.join(views[view], {});
  }
  return all;
}

ClockTree with_own_past(ClockTree tree, ActorId actor, Tick tick) {
  tree.raise_lanes(actor, model::lane_bit(lane_of(actor)), tick, {});
  return tree;
}

}  // namespace gridlock::sim
