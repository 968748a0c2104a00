#include "sim/targets/tensors/byte_set.hpp"

#include <algorithm>

namespace gridlock::sim::tensors {

ByteSet::ByteSet(const Layout& layout) {
  if (std::ranges::count(layout.lengths, 0) != 0) return;
  std::vector<Repeat> axes;
  axes.reserve(layout.lengths.size());
  for (std::size_t axis = 0; axis < layout.lengths.size(); ++axis) {
    axes.push_back({.stride = layout.strides.at(axis) * layout.element_bytes, .count = layout.lengths[axis]});
  }
  std::ranges::sort(axes);
  std::uint64_t length = layout.element_bytes;
  for (const Repeat& axis : axes) {
    if (repeats_.empty() && axis.stride <= length) {
      length += (axis.count - 1) * axis.stride;
    } else if (axis.count > 1) {
      repeats_.push_back(axis);
    }
  }
  const std::uint64_t first = layout.offset * layout.element_bytes;
  runs_.push_back({first, first + length});
}

void ByteSet::append(ByteRange run) {
  if (!runs_.empty() && run.first <= runs_.back().end) {
    runs_.back().end = std::max(runs_.back().end, run.end);
  } else {
    runs_.push_back(run);
  }
}

std::vector<ByteRange> ByteSet::runs() const {
  std::vector<ByteRange> all = runs_;
  if (repeats_.empty()) return all;
  for (const Repeat& repeat : repeats_) {
    const std::size_t inner = all.size();
    for (std::size_t index = 0; index < inner * (repeat.count - 1); ++index) {
      all.push_back({all[index].first + repeat.stride, all[index].end + repeat.stride});
    }
  }
  std::ranges::sort(all, {}, &ByteRange::first);
  ByteSet joined;
  for (const ByteRange run : all) {
    joined.append(run);
  }
  return std::move(joined.runs_);
}

ByteRange ByteSet::hull() const {
  if (empty()) return {};
  ByteRange all{runs_.front().first, runs_.back().end};
  for (const Repeat& repeat : repeats_) {
    all.end += (repeat.count - 1) * repeat.stride;
  }
  return all;
}

std::optional<std::uint64_t> ByteSet::first_in_common(const ByteSet& other) const {
  if (!hull().overlaps(other.hull())) return std::nullopt;
  const std::vector<ByteRange> ours = runs();
  const std::vector<ByteRange> theirs = other.runs();
  for (auto our = ours.begin(), their = theirs.begin(); our != ours.end() && their != theirs.end();) {
    if (our->overlaps(*their)) return our->within(*their).first;
    ++(our->end <= their->end ? our : their);
  }
  return std::nullopt;
}

bool ByteSet::plainly_holds(const ByteSet& other) const {
  if (runs_.size() == 1 && repeats_.empty()) return runs_.front().holds(other.hull());
  const auto holds = [](ByteRange ours, ByteRange theirs) { return ours.holds(theirs); };
  return repeats_ == other.repeats_ && std::ranges::equal(runs_, other.runs_, holds);
}

}  // namespace gridlock::sim::tensors
