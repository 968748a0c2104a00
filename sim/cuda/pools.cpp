#include "sim/cuda/pools.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <map>

#include "sim/cuda/handles.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

struct Pool {
  cudaMemPoolProps properties{};
  DeviceSet users = 0;
  std::map<cudaMemPoolAttr, int> reuse{{cudaMemPoolReuseFollowEventDependencies, 1},
                                       {cudaMemPoolReuseAllowOpportunistic, 1},
                                       {cudaMemPoolReuseAllowInternalDependencies, 1}};
  std::uint64_t threshold = 0;
  std::uint64_t used = 0;
  std::uint64_t most_used = 0;
  std::uint64_t reserved = 0;
  std::uint64_t most_reserved = 0;
};

struct PoolsOfDevice {
  cudaMemPool_t by_default = nullptr;
  cudaMemPool_t current = nullptr;
  cudaMemPool_t for_graphs = nullptr;
};

struct Pools {
  std::map<cudaMemPool_t, Pool> all{};
  std::map<unsigned, PoolsOfDevice> of_device{};
};

Pools& pools() {
  static Pools the_pools;
  return the_pools;
}

const RunTable kPoolTable = inherited_table(pools);

Pool& pool_at(cudaMemPool_t handle) {
  const auto found = pools().all.find(handle);
  if (found != pools().all.end()) return found->second;
  warn_of_bad_handle("pool");
  fail(cudaErrorInvalidValue);
}

PoolsOfDevice& pools_of(unsigned ordinal) {
  const auto [found, is_new] = pools().of_device.try_emplace(ordinal);
  PoolsOfDevice& own = found->second;
  if (is_new) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {.type = cudaMemLocationTypeDevice, .id = static_cast<int>(ordinal)};
    own.current = own.by_default = create_pool(properties);
    own.for_graphs = create_pool(properties);
    pool_at(own.for_graphs).threshold = std::numeric_limits<std::uint64_t>::max();
  }
  return own;
}

/// An H100's pools grow in steps of this size.
std::uint64_t in_whole_chunks(std::uint64_t bytes) {
  constexpr std::uint64_t kChunkBytes = 32 << 20;
  return (bytes + kChunkBytes - 1) / kChunkBytes * kChunkBytes;
}

std::uint64_t& pool_figure(Pool& pool, cudaMemPoolAttr attribute) {
  switch (attribute) {
    case cudaMemPoolAttrReleaseThreshold: return pool.threshold;
    case cudaMemPoolAttrReservedMemCurrent: return pool.reserved;
    case cudaMemPoolAttrReservedMemHigh: return pool.most_reserved;
    case cudaMemPoolAttrUsedMemCurrent: return pool.used;
    case cudaMemPoolAttrUsedMemHigh: return pool.most_used;
    default: fail(cudaErrorInvalidValue);
  }
}

}  // namespace

cudaMemPool_t create_pool(const cudaMemPoolProps& properties) {
  const DeviceSet users = only_device(device_of(properties));
  auto* const pool = new_handle<cudaMemPool_t>();
  pools().all[pool] = {.properties = properties, .users = users};
  return pool;
}

void destroy_pool(cudaMemPool_t pool) {
  PoolsOfDevice& own = pools_of(device_of(properties_of(pool)));
  require(pool != own.by_default);
  if (pool == own.current) own.current = own.by_default;
  pools().all.erase(pool);
}

cudaMemPool_t default_pool_of(unsigned ordinal) {
  return pools_of(ordinal).by_default;
}

cudaMemPool_t current_pool_of(unsigned ordinal) {
  return pools_of(ordinal).current;
}

void set_current_pool(unsigned ordinal, cudaMemPool_t pool) {
  require(device_of(properties_of(pool)) == ordinal);
  pools_of(ordinal).current = pool;
}

cudaMemPool_t graph_pool_of(unsigned ordinal) {
  return pools_of(ordinal).for_graphs;
}

unsigned device_of(const cudaMemPoolProps& properties) {
  const cudaMemLocation& location = properties.location;
  require(properties.allocType != cudaMemAllocationTypeInvalid);
  if (properties.allocType != cudaMemAllocationTypePinned) device().refuse("a pool of managed memory");
  require(location.type != cudaMemLocationTypeInvalid);
  if (location.type != cudaMemLocationTypeDevice) device().refuse("a pool of host memory");
  require(static_cast<unsigned>(location.id) < device_count());
  return location.id;
}

cudaMemPoolProps properties_of(cudaMemPool_t pool) {
  return pool_at(pool).properties;
}

void get_pool_attribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  Pool& asked = pool_at(pool);
  require(value != nullptr);
  if (asked.reuse.contains(attribute)) {
    std::memcpy(value, &asked.reuse.at(attribute), sizeof(int));
  } else {
    std::memcpy(value, &pool_figure(asked, attribute), sizeof(std::uint64_t));
  }
}

void set_pool_attribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, const void* value) {
  Pool& changed = pool_at(pool);
  require(value != nullptr);
  if (changed.reuse.contains(attribute)) {
    std::memcpy(&changed.reuse.at(attribute), value, sizeof(int));
    return;
  }
  std::uint64_t figure = 0;
  std::memcpy(&figure, value, sizeof figure);
  if (attribute == cudaMemPoolAttrReleaseThreshold) {
    changed.threshold = figure;
    return;
  }
  // A high mark can only be reset, and then starts again from the present figure.
  require(figure == 0 && (attribute == cudaMemPoolAttrUsedMemHigh || attribute == cudaMemPoolAttrReservedMemHigh));
  pool_figure(changed, attribute) = attribute == cudaMemPoolAttrUsedMemHigh ? changed.used : changed.reserved;
}

DeviceSet users_of(cudaMemPool_t pool) {
  return pool_at(pool).users;
}

void set_users_of(cudaMemPool_t pool, DeviceSet users) {
  pool_at(pool).users = users;
}

DeviceSet with_access(DeviceSet users, unsigned owner, std::span<const cudaMemAccessDesc> changes) {
  for (const cudaMemAccessDesc& change : changes) {
    require(change.location.type == cudaMemLocationTypeDevice);
    const unsigned ordinal = checked_device(change.location.id);
    if (change.flags == cudaMemAccessFlagsProtReadWrite) {
      users |= only_device(ordinal);
      continue;
    }
    require(ordinal != owner, cudaErrorInvalidDevice);
    if (change.flags == cudaMemAccessFlagsProtRead) device().refuse("read-only access to a pool");
    require(change.flags == cudaMemAccessFlagsProtNone);
    users &= ~only_device(ordinal);
  }
  return users;
}

void take_from_pool(cudaMemPool_t pool, std::uint64_t bytes) {
  Pool& source = pool_at(pool);
  const std::uint64_t limit = source.properties.maxSize;
  require(limit == 0 || source.used + bytes <= in_whole_chunks(limit), cudaErrorMemoryAllocation);
  source.used += bytes;
  source.reserved = std::max(source.reserved, in_whole_chunks(source.used));
  source.most_used = std::max(source.most_used, source.used);
  source.most_reserved = std::max(source.most_reserved, source.reserved);
}

void return_to_pool(cudaMemPool_t pool, std::uint64_t bytes) {
  if (pools().all.contains(pool)) pool_at(pool).used -= bytes;
}

void trim_pool(cudaMemPool_t pool, std::uint64_t bytes_to_keep) {
  Pool& trimmed = pool_at(pool);
  if (bytes_to_keep < trimmed.reserved) trimmed.reserved = in_whole_chunks(std::max(bytes_to_keep, trimmed.used));
}

void trim_pools_to_their_thresholds() {
  for (const auto& [handle, pool] : pools().all) {
    trim_pool(handle, pool.threshold);
  }
}

void reset_pools() {
  pools().of_device.erase(current_device());
  std::erase_if(pools().all, [](const auto& each) { return device_of(each.second.properties) == current_device(); });
}

}  // namespace gridlock::sim::cuda
