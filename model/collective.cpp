#include "model/collective.hpp"

#include <bit>

#include "model/atomic.hpp"

namespace gridlock::model {
namespace {

constexpr unsigned kLaneBits = kWarpSize - 1;

LaneMask lanes_holding(LaneMask members, const LaneValues& values, std::uint64_t wanted) {
  LaneMask holders = 0;
  for_each_lane(members, [&](unsigned lane) { holders |= values[lane] == wanted ? lane_bit(lane) : 0; });
  return holders;
}

std::uint64_t reduce(AtomicOp op, ValueType type, LaneMask members, const LaneValues& values) {
  std::uint64_t total = values[std::countr_zero(members)];
  for_each_lane(members & (members - 1), [&](unsigned lane) {
    total = updated_value({.op = op, .type = type, .operand = values[lane]}, total).value_or(total);
  });
  return total;
}

}  // namespace

Result<std::uint32_t> shuffle_control(CollectiveOp op, int width) {
  const auto lanes = static_cast<unsigned>(width);
  if (lanes > kWarpSize || !std::has_single_bit(lanes)) return Violation::shuffle_width_invalid;
  return (kWarpSize - lanes) << 8 | (op == CollectiveOp::shuffle_up ? 0 : kLaneBits);
}

ShuffleSource shuffle_source(CollectiveOp op, unsigned lane, std::uint32_t selector, std::uint32_t control) {
  const auto self = static_cast<int>(lane);
  const auto step = static_cast<int>(selector & kLaneBits);
  const auto segment = static_cast<int>(control >> 8 & kLaneBits);
  const int edge = (self & segment) | (static_cast<int>(control & kLaneBits) & ~segment);
  int source = (self & segment) | (step & ~segment);
  if (op == CollectiveOp::shuffle_up) source = self - step;
  if (op == CollectiveOp::shuffle_down) source = self + step;
  if (op == CollectiveOp::shuffle_xor) source = self ^ step;
  const bool in_range = op == CollectiveOp::shuffle_up ? source >= edge : source <= edge;
  return {.lane = in_range ? static_cast<unsigned>(source) : lane, .in_range = in_range};
}

std::uint64_t combine(CollectiveOp op, ValueType type, LaneMask members, const LaneValues& values, unsigned lane) {
  const auto voting_false = [&] { return lanes_holding(members, values, 0); };
  switch (op) {
    case CollectiveOp::ballot: return members & ~voting_false();
    case CollectiveOp::converge: return members;
    case CollectiveOp::all: return voting_false() == 0 ? 1 : 0;
    case CollectiveOp::any: return voting_false() != members ? 1 : 0;
    case CollectiveOp::uniform: return voting_false() == 0 || voting_false() == members ? 1 : 0;
    case CollectiveOp::match_any: return lanes_holding(members, values, values[lane]);
    case CollectiveOp::match_all: return lanes_holding(members, values, values[lane]) == members ? members : 0;
    case CollectiveOp::reduce_add: return reduce(AtomicOp::add, type, members, values);
    case CollectiveOp::reduce_min: return reduce(AtomicOp::min, type, members, values);
    case CollectiveOp::reduce_max: return reduce(AtomicOp::max, type, members, values);
    case CollectiveOp::reduce_and: return reduce(AtomicOp::bit_and, type, members, values);
    case CollectiveOp::reduce_or: return reduce(AtomicOp::bit_or, type, members, values);
    case CollectiveOp::reduce_xor: return reduce(AtomicOp::bit_xor, type, members, values);
    default: return 0;
  }
}

}  // namespace gridlock::model
