// Memory that is allocated and freed in the order of a stream or a graph.
//
// The allocation and the free each count as a write of the whole block, so a use that is not ordered between them
// races.
#pragma once

#include <driver_types.h>
#include <cstdint>
#include <span>

#include "sim/cuda/task.hpp"

namespace gridlock::sim::cuda {

/// For 0 bytes the result is null.
void allocate_in_stream(void** result, std::uint64_t bytes, cudaMemPool_t pool, cudaStream_t stream);
void free_in_stream(void* address, cudaStream_t stream);

/// Also for what has already been allocated from the pool.
void set_pool_access(cudaMemPool_t pool, std::span<const cudaMemAccessDesc> changes);

/// Chooses the address, in `parameters.dptr`. The memory is not there until the graph runs.
Task allocation_task(cudaMemAllocNodeParams& parameters);
Task free_task(void* address);

}  // namespace gridlock::sim::cuda
