// Streams: which earlier work each new piece of work follows.
#pragma once

#include <driver_types.h>
#include <cstdint>
#include <vector>

#include "sim/cuda/current_device.hpp"
#include "sim/cuda/task.hpp"

namespace gridlock::sim::cuda {

struct StreamSettings {
  std::uint64_t id = 0;
  unsigned flags = cudaStreamDefault;
  unsigned device = 0;
  bool is_legacy = false;
  LaunchShape launches{};  ///< Only its attributes count, such as the priority.

  [[nodiscard]] bool is_blocking() const { return !is_legacy && (flags & cudaStreamNonBlocking) == 0; }
};

// A null stream is the current device's legacy stream here. A handle that names nothing fails the call.

cudaStream_t create_stream(unsigned flags, int priority);
void destroy_stream(cudaStream_t stream);
bool is_stream(cudaStream_t stream);
StreamSettings& settings_of(cudaStream_t stream);

/// Queues the task behind what the stream orders it after, and returns its last step. A capture takes it instead, and
/// the result is then 0.
WorkId submit_task(cudaStream_t stream, Task task);

/// The same, for a library's work.
WorkId queue(cudaStream_t stream, Work work, HostCall call);

/// A point in a stream that is not capturing. It also follows `also_after`.
WorkId queue_marker(cudaStream_t stream, std::vector<WorkId> also_after = {});

/// For a call that takes its turn in the stream, but only affects speed. No GPU has judged whether it can be captured.
void queue_hint(cudaStream_t stream);
WorkId last_in(cudaStream_t stream);

/// Work that follows these follows all that the devices have been given.
std::vector<WorkId> last_work_of(DeviceSet devices);

/// All that these devices are given from now on follows `work`.
void order_devices_after(DeviceSet devices, WorkId work);

/// What all new work of the device follows, or 0.
WorkId barrier_of(unsigned ordinal);

void wait_for(WorkId work);

/// Waits for all that the stream's next work would follow.
void wait_for_turn(cudaStream_t stream);
void synchronize_stream(cudaStream_t stream);
void synchronize_devices(DeviceSet devices);
void synchronize_device();
bool is_stream_done(cudaStream_t stream);

/// Destroys the current device's streams. Their work must be done.
void reset_streams();

}  // namespace gridlock::sim::cuda
