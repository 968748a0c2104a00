// Events: the points in streams, or in a capture, that others wait for.
#pragma once

#include <driver_types.h>

#include "sim/cuda/task.hpp"

namespace gridlock::sim::cuda {

// A handle that names nothing fails the call. The flags are those of the runtime's functions.

cudaEvent_t create_event(unsigned flags);
void destroy_event(cudaEvent_t event);
void record_event(cudaEvent_t event, cudaStream_t stream, unsigned flags = cudaEventRecordDefault);
void queue_wait_for_event(cudaStream_t stream, cudaEvent_t event, unsigned flags = cudaEventWaitDefault);
void synchronize_event(cudaEvent_t event);
bool is_event_done(cudaEvent_t event);
float milliseconds_between(cudaEvent_t start, cudaEvent_t end);

// The tasks of a graph's nodes. Their event still orders graphs once the program has destroyed it.
Task record_task(cudaEvent_t event);
Task wait_task(cudaEvent_t event);

// What such nodes do when their graph is launched.
void record_event_at(const task::Record& record, WorkId marker);
WorkId marker_of(const task::Wait& wait);

/// Destroys the current device's events.
void reset_events();

}  // namespace gridlock::sim::cuda
