#include "model/device.hpp"

#include <algorithm>
#include <array>

#include "model/cluster.hpp"
#include "model/geometry.hpp"

namespace gridlock::model {
namespace {

constexpr unsigned kRegistersPerPool = kRegistersPerMultiprocessor / kRegisterPools;
constexpr unsigned kSharedGranule = 128;

// Inferred from the clusters of 2, 4, 8 and 16 blocks that one card holds. Each card has its own.
constexpr std::array<unsigned, 8> kH100Groups{18, 18, 18, 16, 16, 16, 16, 14};

constexpr std::uint64_t round_up(std::uint64_t value, unsigned granule) {
  return (value + granule - 1) / granule * granule;
}

constexpr bool fits(Dim3 shape, Dim3 limit) {
  return shape.x <= limit.x && shape.y <= limit.y && shape.z <= limit.z;
}

constexpr bool is_empty(Dim3 shape) {
  return shape.x == 0 || shape.y == 0 || shape.z == 0;
}

std::string extents_of(Dim3 shape) {
  return std::to_string(shape.x) + 'x' + std::to_string(shape.y) + 'x' + std::to_string(shape.z);
}

std::optional<LaunchError> cluster_error(const DeviceLimits& device, Dim3 grid, Dim3 cluster) {
  constexpr Dim3 kLargest{kMaxClusterBlocks, kMaxClusterBlocks, kMaxClusterBlocks};
  if (cluster != Dim3{} && device.cluster_groups.empty()) return LaunchError::no_clusters;
  if (!fits(cluster, kLargest) || cluster.count() > kMaxClusterBlocks) return LaunchError::cluster_too_large;
  if (is_empty(cluster) || grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    return LaunchError::cluster_does_not_divide_grid;
  }
  return std::nullopt;
}

}  // namespace

DeviceLimits limits_of(Device device) {
  if (device == Device::a100) {
    return {.name = "a100",
            .compute_capability = 80,
            .multiprocessors = 108,
            .shared_bytes_per_multiprocessor = 167936,
            .shared_bytes_per_block = 166912};
  }
  return {.name = "h100",
          .compute_capability = 90,
          .multiprocessors = 132,
          .shared_bytes_per_multiprocessor = 233472,
          .shared_bytes_per_block = 232448,
          .cluster_groups = kH100Groups};
}

std::optional<LaunchError> launch_error(const DeviceLimits& device, const Launch& launch) {
  if (is_empty(launch.grid) || is_empty(launch.block) || launch.devices == 0) return LaunchError::empty;
  if (!fits(launch.block, kMaxBlock) || launch.block.count() > kMaxThreadsPerBlock) return LaunchError::block_too_large;
  if (!fits(launch.grid, kMaxGrid)) return LaunchError::grid_too_large;
  if (launch.shared_bytes > device.shared_bytes_per_block) return LaunchError::too_much_shared_memory;
  const BlockNeeds block{.threads = static_cast<unsigned>(launch.block.count()), .registers = launch.registers};
  if (launch.registers > kMaxRegisters || blocks_per_multiprocessor(device, block) == 0) {
    return LaunchError::too_many_registers;
  }
  if (launch.devices > 1 && !launch.cooperative) return LaunchError::several_devices_not_cooperative;
  return cluster_error(device, launch.grid, launch.cluster);
}

std::string why_refused(LaunchError error, const DeviceLimits& device) {
  using std::to_string;
  switch (error) {
    case LaunchError::empty: return "every dimension, and the number of devices, must be at least 1";
    case LaunchError::block_too_large:
      return "a block has at most " + to_string(kMaxThreadsPerBlock) + " threads, within " + extents_of(kMaxBlock);
    case LaunchError::grid_too_large: return "a grid is at most " + extents_of(kMaxGrid) + " blocks";
    case LaunchError::too_much_shared_memory:
      return "a block on the " + std::string(device.name) + " has at most " + to_string(device.shared_bytes_per_block) +
             " bytes of shared memory";
    case LaunchError::too_many_registers:
      return "a thread has at most " + to_string(kMaxRegisters) +
             " registers, and a block's must fit one multiprocessor";
    case LaunchError::several_devices_not_cooperative: return "a launch on several devices must be cooperative";
    case LaunchError::no_clusters: return "the " + std::string(device.name) + " has no clusters";
    case LaunchError::cluster_too_large: return "a cluster has at most " + to_string(kMaxClusterBlocks) + " blocks";
    case LaunchError::cluster_does_not_divide_grid: return "each side of a cluster must divide that of the grid";
  }
  return {};
}

unsigned blocks_per_multiprocessor(const DeviceLimits& device, BlockNeeds block) {
  const unsigned warps = warp_count(block.threads);
  // A warp takes its registers from one pool, so what is left over in each pool is lost.
  const std::uint64_t registers_per_warp = kWarpSize * round_up(std::max(block.registers, 1U), kRegisterGranule);
  const auto warps_by_registers = static_cast<unsigned>(kRegisterPools * (kRegistersPerPool / registers_per_warp));
  const std::uint64_t shared_bytes = round_up(block.shared_bytes + kReservedSharedBytes, kSharedGranule);
  const auto by_shared_memory = static_cast<unsigned>(device.shared_bytes_per_multiprocessor / shared_bytes);
  return std::min(
      {kBlocksPerMultiprocessor, kWarpsPerMultiprocessor / warps, warps_by_registers / warps, by_shared_memory});
}

unsigned resident_blocks(const DeviceLimits& device, BlockNeeds block) {
  unsigned multiprocessors = device.multiprocessors;
  // What is left over in each group is lost.
  for (const unsigned group : device.cluster_groups) {
    multiprocessors -= group % block.cluster_blocks;
  }
  return multiprocessors * blocks_per_multiprocessor(device, block);
}

unsigned in_whole_clusters(unsigned blocks, const Launch& launch) {
  const auto size = static_cast<unsigned>(launch.cluster.count());
  return blocks == 0 ? 0 : std::max(blocks / size, 1U) * size;
}

}  // namespace gridlock::model
