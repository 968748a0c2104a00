// Memory pools: their settings and figures. No address is handed out twice, so a pool holds no memory of its own.
#pragma once

#include <driver_types.h>
#include <cstdint>
#include <span>

#include "sim/cuda/current_device.hpp"

namespace gridlock::sim::cuda {

// A handle that names nothing fails the call.

cudaMemPool_t create_pool(const cudaMemPoolProps& properties);
void destroy_pool(cudaMemPool_t pool);
cudaMemPool_t default_pool_of(unsigned ordinal);
cudaMemPool_t current_pool_of(unsigned ordinal);
void set_current_pool(unsigned ordinal, cudaMemPool_t pool);

/// The pool that counts what graphs allocate. The program never sees it.
cudaMemPool_t graph_pool_of(unsigned ordinal);

/// The device that such a pool's memory is on.
unsigned device_of(const cudaMemPoolProps& properties);
cudaMemPoolProps properties_of(cudaMemPool_t pool);

void get_pool_attribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
void set_pool_attribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, const void* value);

/// Whose kernels may use the pool's memory.
DeviceSet users_of(cudaMemPool_t pool);
void set_users_of(cudaMemPool_t pool, DeviceSet users);
DeviceSet with_access(DeviceSet users, unsigned owner, std::span<const cudaMemAccessDesc> changes);

/// Fails the call if the pool would grow too large.
void take_from_pool(cudaMemPool_t pool, std::uint64_t bytes);

/// The pool may have been destroyed since.
void return_to_pool(cudaMemPool_t pool, std::uint64_t bytes);
void trim_pool(cudaMemPool_t pool, std::uint64_t bytes_to_keep);

/// What pools do when the host synchronizes.
void trim_pools_to_their_thresholds();

/// Destroys the current device's pools.
void reset_pools();

}  // namespace gridlock::sim::cuda
