// Stream capture: tasks become a graph's nodes, and events its edges. Calls that break its rules fail as on an H100.
#pragma once

#include <driver_types.h>
#include <cstdint>
#include <vector>

#include "sim/cuda/graph/graph.hpp"

namespace gridlock::sim::cuda {

/// Where an event was recorded in a capture.
struct CapturePoint {
  std::uint64_t capture = 0;
  std::vector<Dependency> dependencies{};
  HostCall call{};
};

struct CaptureInfo {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  std::uint64_t id = 0;
  cudaGraph_t graph = nullptr;

  // What the stream's next node would depend on. These last until the next such question about the stream.
  std::span<const cudaGraphNode_t> nodes{};
  const cudaGraphEdgeData* edges = nullptr;
};

/// Into `graph`, after `dependencies`, or else into a new one.
void begin_capture(cudaStream_t stream, cudaStreamCaptureMode mode, cudaGraph_t graph = nullptr,
                   std::vector<Dependency> dependencies = {});
cudaGraph_t end_capture(cudaStream_t stream);

/// For a stream that is being destroyed.
void leave_capture(cudaStream_t stream);

/// Returns the mode that the calling thread had.
cudaStreamCaptureMode exchange_capture_mode(cudaStreamCaptureMode mode);

/// Also if the capture has been invalidated.
bool is_capturing(cudaStream_t stream);
bool is_being_captured(cudaGraph_t graph);
CaptureInfo capture_info_of(cudaStream_t stream);

// For a stream that is capturing.
void capture_task(cudaStream_t stream, Task task);
void update_capture_dependencies(cudaStream_t stream, const std::vector<Dependency>& dependencies, bool replaces);
CapturePoint capture_point_of(cudaStream_t stream);

/// Its capture has neither ended nor been invalidated.
bool is_under_way(const CapturePoint& point);

/// The stream waits for a point whose capture is under way, and so takes part in that capture.
void join_capture(cudaStream_t stream, const CapturePoint& point);

/// If it has one. It is for a call that fails with a report of its own.
void invalidate_capture_of(cudaStream_t stream);

// Where a capture does not allow the call, each of these reports that, invalidates the capture and fails the call.

/// The call uses the stream, and cannot be captured.
void require_outside_capture(cudaStream_t stream);

/// The call names the stream, which may be the legacy stream. A `<<<>>>` launch gives its `call`, whose line it took
/// earlier.
void require_no_implicit_capture(cudaStream_t stream, const HostCall* call = nullptr);

/// The call waits for the current device.
void require_device_outside_capture();

/// The call is one that CUDA calls potentially unsafe, so the modes of the captures and the thread decide.
void require_safe_beside_captures();

/// The host waits for the point, or asks about it.
void forbid_wait_for(const CapturePoint& point);
[[noreturn]] void forbid_wait_for_uncaptured_work(cudaStream_t stream);

}  // namespace gridlock::sim::cuda
