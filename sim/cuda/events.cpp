#include "sim/cuda/events.hpp"

#include <fmt/core.h>
#include <map>
#include <optional>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/handles.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

struct StreamEvent {
  bool is_timed = true;
  unsigned device = 0;
  bool is_in_a_node = false;
  bool is_destroyed = false;

  // Its latest record is one of these.
  WorkId marker = 0;
  std::optional<CapturePoint> captured{};
};

std::map<cudaEvent_t, StreamEvent>& events() {
  static std::map<cudaEvent_t, StreamEvent> the_events;
  return the_events;
}

const RunTable kEventTable = inherited_table(events);

StreamEvent& event_at(cudaEvent_t handle) {
  const auto found = events().find(handle);
  if (found != events().end() && !found->second.is_destroyed) return found->second;
  warn_of_bad_handle("event");
  fail(cudaErrorInvalidResourceHandle);
}

/// A record in a capture only joins that capture's streams, so it marks no work of the device.
void require_real_record(const StreamEvent& event) {
  if (!event.captured) return;
  report_captured_event(event.captured->call);
  fail(is_under_way(*event.captured) ? cudaErrorCapturedEvent : cudaErrorInvalidValue);
}

WorkId marker_to_wait_for(cudaEvent_t handle) {
  const StreamEvent& event = event_at(handle);
  if (event.captured) forbid_wait_for(*event.captured);
  require_real_record(event);
  require_safe_beside_captures();
  return event.marker;
}

bool is_marker_done(WorkId marker) {
  return marker == 0 || poll({&marker, 1});
}

void capture_event_node(cudaStream_t stream, Task task) {
  require(is_capturing(stream), cudaErrorIllegalState);
  capture_task(stream, std::move(task));
}

}  // namespace

cudaEvent_t create_event(unsigned flags) {
  const bool is_timed = (flags & cudaEventDisableTiming) == 0;
  require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
  require(!is_timed || (flags & cudaEventInterprocess) == 0);
  auto* const event = new_handle<cudaEvent_t>();
  events()[event] = {.is_timed = is_timed, .device = current_device()};
  return event;
}

void destroy_event(cudaEvent_t event) {
  StreamEvent& destroyed = event_at(event);
  destroyed.is_destroyed = true;
  if (!destroyed.is_in_a_node) events().erase(event);
}

void record_event(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  require(flags <= cudaEventRecordExternal);
  StreamEvent& recorded = event_at(event);
  if (const unsigned owner = settings_of(stream).device; owner != recorded.device) {
    report_wrong_device(this_call(), fmt::format("the event belongs to device {}, but the stream to device {}",
                                                 recorded.device, owner));
    fail(cudaErrorInvalidResourceHandle);
  }
  if (flags == cudaEventRecordExternal) return capture_event_node(stream, record_task(event));
  if (is_capturing(stream)) {
    recorded.captured = capture_point_of(stream);
    recorded.marker = 0;
  } else {
    record_event_at({event}, queue_marker(stream));
  }
}

void queue_wait_for_event(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  require(flags <= cudaEventWaitExternal);
  const StreamEvent& awaited = event_at(event);
  if (flags == cudaEventWaitExternal) return capture_event_node(stream, wait_task(event));
  if (awaited.captured && is_under_way(*awaited.captured)) return join_capture(stream, *awaited.captured);
  if (awaited.captured) invalidate_capture_of(stream);
  require_real_record(awaited);
  if (!is_capturing(stream)) {
    queue_marker(stream, {awaited.marker});
  } else if (awaited.marker != 0) {
    forbid_wait_for_uncaptured_work(stream);
  }
}

void synchronize_event(cudaEvent_t event) {
  wait_for(marker_to_wait_for(event));
}

bool is_event_done(cudaEvent_t event) {
  return is_marker_done(marker_to_wait_for(event));
}

float milliseconds_between(cudaEvent_t start, cudaEvent_t end) {
  constexpr double kNanosecondsPerMillisecond = 1e6;
  const StreamEvent first = event_at(start);
  const StreamEvent second = event_at(end);
  require_real_record(first);
  require_real_record(second);
  require(first.is_timed && second.is_timed && first.marker != 0 && second.marker != 0, cudaErrorInvalidResourceHandle);
  if (first.device != second.device) {
    report_wrong_device(this_call(),
                        fmt::format("the events belong to devices {} and {}", first.device, second.device));
    fail(cudaErrorInvalidResourceHandle);
  }
  require(is_marker_done(second.marker) && is_marker_done(first.marker), cudaErrorNotReady);
  const auto nanoseconds =
      static_cast<std::int64_t>(device().end_time(second.marker) - device().end_time(first.marker));
  return static_cast<float>(static_cast<double>(nanoseconds) / kNanosecondsPerMillisecond);
}

Task record_task(cudaEvent_t event) {
  event_at(event).is_in_a_node = true;
  return {.parameters = task::Record{event}, .call = this_call()};
}

Task wait_task(cudaEvent_t event) {
  event_at(event).is_in_a_node = true;
  return {.parameters = task::Wait{event}, .call = this_call()};
}

void record_event_at(const task::Record& record, WorkId marker) {
  StreamEvent& event = events().at(record.event);
  event.marker = marker;
  event.captured.reset();
}

WorkId marker_of(const task::Wait& wait) {
  return events().at(wait.event).marker;
}

void reset_events() {
  for (auto& [handle, event] : events()) {
    event.is_destroyed |= event.device == current_device();
  }
}

}  // namespace gridlock::sim::cuda
