// What the program has said about where managed memory should live. It changes nothing here, but can be asked for.
#pragma once

#include <driver_types.h>
#include <cstddef>

namespace gridlock::sim::cuda {

// These fail the call unless the range is managed memory.

void require_managed(const void* start, std::size_t bytes);
void advise(const void* start, std::size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location);
void prefetch(const void* start, std::size_t bytes, cudaMemLocation location, cudaStream_t stream);
void discard_contents(void* start, std::size_t bytes, cudaStream_t stream);
void get_range_attribute(void* answer, std::size_t answer_bytes, cudaMemRangeAttribute attribute, const void* start,
                         std::size_t bytes);

/// The location that a device's number, or cudaCpuDeviceId, stands for.
cudaMemLocation location_of(int ordinal);

}  // namespace gridlock::sim::cuda
