#include "sim/engine/steps/warp_accesses.hpp"

#include <algorithm>
#include <cstring>

#include "sim/base/vector_loops.hpp"
#include "sim/engine/steps/plain_accesses.hpp"
#include "sim/engine/steps/spins.hpp"
#include "sim/engine/steps/warps.hpp"

namespace gridlock::sim::engine {
namespace {

using model::LaneMask;
using model::LaneValues;

template <class Element>
Element element_at(const void* base, std::uint32_t offset) {
  Element value{};
  std::memcpy(&value, static_cast<const std::byte*>(base) + offset, sizeof(value));
  return value;
}

/// Calls `visit` with a value of the unsigned type that has `size` bytes.
template <class HistoryAccess>
auto with_element_type(unsigned size, HistoryAccess visit) {
  if (size == 4) return visit(std::uint32_t{});
  if (size == 8) return visit(std::uint64_t{});
  return size == 2 ? visit(std::uint16_t{}) : visit(std::uint8_t{});
}

/// Lanes that take no part repeat the offset of one that does, so this can visit all 32.
std::uint8_t flags_under(const Region& region, const WarpAccess& access) {
  const unsigned chunk = std::min(access.size, 8U);
  std::uint64_t all = 0;
  for (unsigned done = 0; done < access.size; done += chunk) {
    with_element_type(chunk, [&]<class Element>(Element) {
      for (const std::uint32_t offset : access.offsets) {
        all |= element_at<Element>(region.flags.data(), offset + done);
      }
    });
  }
  return fold_flags(all);
}

bool is_of_dense_words(const WarpAccess& access, unsigned element_size) {
  return access.is_dense && access.size == sizeof(std::uint32_t) && element_size == access.size;
}

GRIDLOCK_VECTOR_LOOPS void load_words(const std::byte* __restrict memory, std::uint64_t* __restrict row) {
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    row[lane] = element_at<std::uint32_t>(memory, lane * sizeof(std::uint32_t));
  }
}

GRIDLOCK_VECTOR_LOOPS LaneMask store_words(std::byte* __restrict memory, std::uint8_t* __restrict flags,
                                           const std::uint64_t* __restrict row) {
  LaneMask changed = 0;
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    const auto value = static_cast<std::uint32_t>(row[lane]);
    const std::uint32_t offset = lane * sizeof(value);
    const std::uint32_t difference =
        (element_at<std::uint32_t>(memory, offset) ^ value) | element_at<std::uint32_t>(flags, offset);
    changed |= model::kBitOfLane[lane] & -static_cast<LaneMask>(difference != 0);
    std::memcpy(memory + offset, &value, sizeof(value));
  }
  std::memset(flags, 0, model::kWarpSize * sizeof(std::uint32_t));
  return changed;
}

void gather(const std::byte* memory, const WarpAccess& access, unsigned element_size, LaneValues& row) {
  if (is_of_dense_words(access, element_size)) return load_words(memory + access.lowest, row.data());
  with_element_type(element_size, [&]<class Element>(Element) {
    model::for_most_lanes(access.lanes,
                          [&](unsigned lane) { row[lane] = element_at<Element>(memory, access.offsets[lane]); });
  });
}

/// Stores defined values where no flag but `undefined` is set. Returns the lanes that changed something.
LaneMask scatter(Region& region, unsigned start, const WarpAccess& access, unsigned element_size,
                 const LaneValues& row) {
  std::byte* const memory = region.contents().data() + start;
  std::uint8_t* const flags = region.flags.data() + start;
  if (access.lanes == model::kAllLanes && is_of_dense_words(access, element_size)) {
    return store_words(memory + access.lowest, flags + access.lowest, row.data());
  }
  LaneMask changed = 0;
  with_element_type(element_size, [&]<class Element>(Element) {
    model::for_most_lanes(access.lanes, [&](unsigned lane) {
      const std::uint32_t offset = access.offsets[lane];
      const auto value = static_cast<Element>(row[lane]);
      const bool differs = ((element_at<Element>(memory, offset) ^ value) | element_at<Element>(flags, offset)) != 0;
      changed |= LaneMask{differs} << lane;
      std::memcpy(memory + offset, &value, sizeof(value));
      std::memset(flags + offset, 0, sizeof(value));
    });
  });
  return changed;
}

/// True only if the aligned groups around these bytes have no other flag. That is quicker to see than each lane's.
bool has_only_nearby(const Region& region, std::size_t start, std::size_t end, std::uint8_t allowed) {
  constexpr std::size_t kGroup = 32;
  constexpr std::size_t kWidestExtent = 512;
  start -= start % kGroup;
  if (end - start > kWidestExtent || (end + kGroup - 1) / kGroup * kGroup > region.flags.size()) return false;
  std::uint64_t all = 0;
  for (const std::uint8_t* group = &region.flags[start]; start < end; start += kGroup, group += kGroup) {
    all |= load_bits(group, 8) | load_bits(group + 8, 8) | load_bits(group + 16, 8) | load_bits(group + 24, 8);
  }
  return (fold_flags(all) & ~allowed) == 0;
}

Bytes bytes_of_lane(Region& region, const WarpAccess& access, unsigned lane) {
  return region.bytes_at(access.offsets[lane], access.size);
}

/// Null unless the access is of the common kind: valid, and of bytes with no flag but `allowed`.
Region* region_for_whole_warp(StepContext& step, const Lane& member, WarpAccess& access, std::uint8_t allowed) {
  access.clocks = {};
  Region* region = find_region(step, member.block, {.region = access.region});
  const std::size_t end = std::size_t{access.highest} + access.size;
  if (region == nullptr || end > region->declared_bytes()) return nullptr;
  if (region->barred_devices != 0 && region->is_barred_to(step.state.grids[member.block.grid].device)) return nullptr;
  if (((access.any_bits | region->skew) & (access.size - 1)) != 0) return nullptr;
  const auto is_of_region = [&](unsigned late) {
    return step.state.copies[late].request.operands.address.local().region == access.region;
  };
  if (std::ranges::any_of(step.state.late_accesses, is_of_region)) return nullptr;
  if (region->was_left_unwritten && !has_only_nearby(*region, access.lowest, end, allowed)) {
    model::for_each_lane(access.lanes,
                         [&](unsigned lane) { region->notice_host_writes(access.offsets[lane], access.size); });
  }
  if (!has_only_nearby(*region, access.lowest, end, allowed) && (flags_under(*region, access) & ~allowed) != 0) {
    return nullptr;
  }
  access.block_known_up_to = member.warp().block_known_up_to;
  access.warp = member.thread.id - lane_of(member.thread.id);
  access.tick = step.state.now;
  access.place = member.thread.place;
  // Lanes pass an mbarrier one by one, so the warp as a whole learns nothing from it.
  if (member.block.mbarriers.empty() || member.warp().shares_clock) return region;
  model::for_each_lane(access.lanes, [&](unsigned lane) {
    step.lane_clocks[lane] = &step.state.threads[member.slot_of_lane(lane)].knowledge.clock.seen;
  });
  access.clocks = step.lane_clocks;
  return region;
}

void count_warp_access(StepContext& step, const Lane& member, Region& region, const WarpAccess& access) {
  ++step.state.warp_accesses;
  if (!step.logs || !step.observer.wants_accesses_at(access.site)) return;
  model::for_each_lane(access.lanes, [&](unsigned lane) {
    log_access(step, step.lane_at(member.slot_of_lane(lane)), access.site, bytes_of_lane(region, access, lane),
               access.kind);
  });
}

}  // namespace

LaneMask load_together(StepContext& step, Slot member_slot, WarpAccess& access, std::span<LaneValues* const> rows) {
  const Lane member = step.lane_at(member_slot);
  Region* region = region_for_whole_warp(step, member, access, flag::published | flag::remembered | flag::watched);
  if (region == nullptr) return access.lanes;
  // ptxas may move a read-only load to the start of the kernel, ahead of its wait for the launch before.
  const Grid& grid = step.state.grids[member.block.grid];
  const ClockTree* launch_start = access.stale_from != kNoActor && grid.predecessor ? &grid.clock.seen : nullptr;
  if (launch_start != nullptr) access.clocks = {};
  const LaneMask undecided =
      step.observer.on_warp_access(access, launch_start != nullptr ? *launch_start : member.warp().common);
  model::for_each_lane(undecided, [&](unsigned index) {
    const Lane lane = caught_up_lane_at(step, member.slot_of_lane(index));
    Access own =
        access_of(step, lane, access.site, bytes_of_lane(*region, access, index), AccessKind::read, std::nullopt);
    own.stale_from = access.stale_from;
    own.launch_start = launch_start;
    announce_access(step, lane, own, lane.thread.knowledge.clock);
  });
  const auto element_size = static_cast<unsigned>(access.size / rows.size());
  for (unsigned element = 0; element < rows.size(); ++element) {
    gather(region->contents().data() + (element * element_size), access, element_size, *rows[element]);
  }
  model::for_each_lane(access.lanes & member.warp().watching, [&](unsigned lane) {
    note_reading(step, step.lane_at(member.slot_of_lane(lane)), bytes_of_lane(*region, access, lane));
  });
  count_warp_access(step, member, *region, access);
  return 0;
}

LaneMask store_together(StepContext& step, Slot member_slot, WarpAccess& access,
                        std::span<const LaneValues* const> rows) {
  const Lane member = step.lane_at(member_slot);
  Region* region = region_for_whole_warp(step, member, access, flag::undefined);
  if (region == nullptr) return access.lanes;
  // A lane that may race is stored by itself, since it matters whether it changes the value.
  const LaneMask undecided = step.observer.on_warp_access(access, member.warp().common);
  access.lanes &= ~undecided;
  const auto element_size = static_cast<unsigned>(access.size / rows.size());
  LaneMask changed = 0;
  for (unsigned element = 0; element < rows.size(); ++element) {
    changed |= scatter(*region, element * element_size, access, element_size, *rows[element]);
  }
  if (changed != 0) step.state.last_progress = step.state.steps;
  Warp& warp = member.warp();
  model::for_each_lane(access.lanes & warp.watching, [&](unsigned index) {
    const Lane lane = step.lane_at(member.slot_of_lane(index));
    if (model::has_lane(changed, index)) lane.thread.spin.reset();
    note_reading(step, lane, bytes_of_lane(*region, access, index));
  });
  warp.watching &= ~changed;
  count_warp_access(step, member, *region, access);
  access.lanes |= undecided;
  return undecided;
}

}  // namespace gridlock::sim::engine
