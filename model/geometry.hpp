// How threads are numbered, and grouped into warps. PTX ISA, "Thread Hierarchy".
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "gridlock/vocabulary.hpp"

namespace gridlock::model {

constexpr unsigned kWarpSize = 32;

using LaneMask = std::uint32_t;
constexpr LaneMask kAllLanes = 0xffffffffU;

constexpr LaneMask lane_bit(unsigned lane) {
  return LaneMask{1} << lane;
}

constexpr bool has_lane(LaneMask lanes, unsigned lane) {
  return (lanes & lane_bit(lane)) != 0;
}

/// For loops that are to be vectorised, where a table is cheaper than a shift.
inline constexpr std::array<LaneMask, kWarpSize> kBitOfLane = [] {
  std::array<LaneMask, kWarpSize> bits{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    bits[lane] = lane_bit(lane);
  }
  return bits;
}();

template <class Visit>
constexpr void for_each_lane(LaneMask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) {
    visit(static_cast<unsigned>(std::countr_zero(lanes)));
  }
}

/// The same, for a short body that mostly runs for a whole warp: a plain count costs less than finding each bit.
template <class Visit>
constexpr void for_most_lanes(LaneMask lanes, Visit visit) {
  if (lanes != kAllLanes) return for_each_lane(lanes, visit);
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    visit(lane);
  }
}

constexpr unsigned warp_count(unsigned threads) {
  return (threads + kWarpSize - 1) / kWarpSize;
}

/// The lanes that exist in one warp of a block: all of them, except in a last, partial warp.
constexpr LaneMask lanes_of_warp(unsigned threads, unsigned warp) {
  const unsigned remaining = threads - (warp * kWarpSize);
  return remaining >= kWarpSize ? kAllLanes : lane_bit(remaining) - 1;
}

/// Ranks run x first.
constexpr Dim3 index_of_rank(Dim3 shape, unsigned rank) {
  const unsigned row = rank / shape.x;
  return {rank % shape.x, row % shape.y, row / shape.y};
}

constexpr unsigned rank_of_index(Dim3 shape, Dim3 index) {
  return index.x + (shape.x * (index.y + (shape.y * index.z)));
}

}  // namespace gridlock::model
