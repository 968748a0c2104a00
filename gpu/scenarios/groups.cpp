#include <fmt/core.h>

#include <array>
#include <bit>

#include "gpu/scenarios/families.hpp"
#include "gpu/scenarios/groups_kernels.cuh"
#include "model/geometry.hpp"

extern const gridlock::CardImage groups_image;

namespace gridlock::scenarios {
namespace {

using protocols::kWarpSize;

Program build_ranks(const Settings& settings) {
  const Dim3 grid(settings.at("blocks"), settings.at("grid_y"), settings.at("grid_z"));
  const Launch launch = validated({.grid = grid, .block = block_from(settings)});
  const auto threads = static_cast<unsigned>(launch.block.count());
  const Buffer<unsigned> table("table", result_count(grid.count() * threads * kRankColumns));
  const auto expected = [=](unsigned entry) {
    const unsigned rank = entry / kRankColumns % threads;
    const unsigned block = entry / kRankColumns / threads;
    const std::array<unsigned, kRankColumns> row{rank,
                                                 threads,
                                                 packed(model::index_of_rank(launch.block, rank)),
                                                 packed(model::index_of_rank(grid, block)),
                                                 packed(launch.block),
                                                 packed(grid),
                                                 static_cast<unsigned>(grid.count() * threads),
                                                 rank % kWarpSize};
    return row.at(entry % kRankColumns);
  };
  return {.call = detail::bind_kernel(group_ranks, table),
          .kernel = {groups_image, "group_ranks"},
          .launch = launch,
          .invariant = [=](const Outcome& outcome) { return first_mismatch(outcome, table, expected); }};
}

/// Which lanes come together is up to the machine, so groups and tickets are judged by this and never by equality.
std::string ticket_complaint(const std::vector<unsigned>& groups, const std::vector<unsigned>& tickets,
                             unsigned issued) {
  std::vector<bool> is_taken(issued);
  unsigned takers = 0;
  for (unsigned self = 0; self < tickets.size(); ++self) {
    if (!takes_ticket(self)) continue;
    ++takers;
    const unsigned lane = self % kWarpSize;
    const unsigned leader = self - lane + std::countr_zero(groups[self]);
    if (!model::has_lane(groups[self], lane) || groups[leader] != groups[self]) {
      return fmt::format("thread {} is not in its own group, or its leader is in another", self);
    }
    const unsigned rank = std::popcount(groups[self] & (model::lane_bit(lane) - 1));
    if (tickets[self] != tickets[leader] + rank || tickets[self] >= issued || is_taken[tickets[self]]) {
      return fmt::format("thread {} holds ticket {}, which is taken or out of its group's run", self, tickets[self]);
    }
    is_taken[tickets[self]] = true;
  }
  return takers == issued ? "" : fmt::format("{} tickets were issued to {} threads", issued, takers);
}

Program build_lane_masks(const Settings& settings) {
  const unsigned threads = settings.at("threads");
  const Buffer<unsigned> lanes("lanes", std::size_t{4} * threads);
  const Buffer<unsigned> issued("issued", 1);
  const Buffer<unsigned> groups("groups", threads);
  const Buffer<unsigned> tickets("tickets", threads);
  return {.call = detail::bind_kernel(group_lane_masks, lanes, issued, groups, tickets),
          .kernel = {groups_image, "group_lane_masks"},
          .launch = {.block = threads},
          .invariant =
              [=](const Outcome& outcome) {
                return ticket_complaint(outcome[groups], outcome[tickets], outcome[issued][0]);
              },
          .schedule_dependent = {"groups", "tickets"}};
}

Invariant values_moved(const Buffer<unsigned>& values, std::uint64_t distance, unsigned rounds) {
  return [=](const Outcome& outcome) {
    return first_mismatch(outcome, values,
                          [&](unsigned self) { return ((self + rounds * distance) % values.size()) + rounds; });
  };
}

Launch cooperative_launch(const Settings& settings, unsigned devices) {
  return validated(
      {.grid = settings.at("blocks"), .block = settings.at("threads"), .cooperative = true, .devices = devices});
}

Program build_grid_sync(GridFault fault, const Settings& settings) {
  const Launch launch = cooperative_launch(settings, 1);
  const Buffer<unsigned> values("values", result_count(launch.grid.count() * launch.block.x));
  return {.call = detail::bind_kernel(group_grid_sync, fault, settings.at("rounds"), values),
          .kernel = {groups_image, "group_grid_sync"},
          .launch = launch,
          .invariant = values_moved(values, launch.block.x, settings.at("rounds"))};
}

Program build_multi_grid(const Settings& settings) {
  const Launch launch = cooperative_launch(settings, settings.at("devices"));
  const std::uint64_t grid_size = launch.grid.count() * launch.block.x;
  const Buffer<unsigned> values("values", result_count(launch.devices * grid_size));
  return {.call = detail::bind_kernel(group_multi_grid, settings.at("rounds"), Buffer<unsigned>("arrivals", 1), values),
          .kernel = {groups_image, "group_multi_grid"},
          .launch = launch,
          .invariant = values_moved(values, grid_size, settings.at("rounds"))};
}

std::vector<Parameter> grid_parameters(unsigned blocks, unsigned threads) {
  return {{"blocks", blocks, 1, 1U << 21}, threads_parameter(threads), {"rounds", 2, 1, 10000}};
}

}  // namespace

std::vector<Scenario> groups_family() {
  using enum FindingClass;
  std::vector<Parameter> shapes = block_parameters({6, 4, 2});
  shapes.insert(shapes.end(), {{"blocks", 3, 1, 1U << 21}, {"grid_y", 2, 1, 1U << 21}, {"grid_z", 2, 1, 1U << 21}});
  const std::vector<Parameter> small = grid_parameters(4, 64);
  std::vector<Parameter> devices = grid_parameters(2, 64);
  devices.push_back({"devices", 2, 1, 64});
  const auto grid_sync = [](GridFault fault) { return std::bind_front(build_grid_sync, fault); };
  return {
      {"groups/ranks", "every rank and size, in a 3-D grid and block", shapes, build_ranks},
      {"groups/lane-masks", "the active lanes share one increment", {threads_parameter(96)}, build_lane_masks},
      {"groups/grid-sync", "values pass between blocks", small, grid_sync(GridFault::none)},
      {"groups/multi-grid", "values pass between two devices", devices, build_multi_grid},
      {"groups/divergent-grid-sync",
       "one block skips the grid barrier",
       small,
       grid_sync(GridFault::one_block_skips),
       {hang, misuse}},
      {"groups/too-many-blocks",
       "a cooperative launch that does not fit",
       grid_parameters(265, 1024),
       grid_sync(GridFault::none),
       {misuse},
       true},
      {"groups/abort",
       "one thread traps while the others wait",
       small,
       grid_sync(GridFault::one_thread_aborts),
       {assertion},
       true},
  };
}

}  // namespace gridlock::scenarios
