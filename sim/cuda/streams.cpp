#include "sim/cuda/streams.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

/// A handle is a number that is never used again, so a stale one names nothing.
using Handle = std::uintptr_t;

constexpr Handle kLegacyStream = 1;
constexpr Handle kPerThreadStream = 2;

struct Stream {
  StreamSettings settings{};
  WorkId last = 0;

  [[nodiscard]] bool is_legacy() const { return settings.id == kLegacyStream; }
  [[nodiscard]] bool is_blocking() const { return !is_legacy() && (settings.flags & cudaStreamNonBlocking) == 0; }
};

struct StreamEvent {
  bool is_timed = true;
  WorkId marker = 0;  ///< Of the latest record.
};

struct Queues {
  Stream legacy{.settings = {.id = kLegacyStream}};
  std::map<Handle, Stream> created{};
  std::map<Handle, Stream> per_thread{};
  std::map<Handle, StreamEvent> events{};

  /// The last work of each blocking stream, destroyed or not, that the legacy stream does not follow yet.
  std::map<Handle, WorkId> ahead_of_legacy{};
};

Queues& queues() {
  static Queues the_queues;
  return the_queues;
}

Handle new_handle() {
  static Handle last = kPerThreadStream;
  return ++last;
}

Handle handle_of(const void* stream_or_event) {
  return reinterpret_cast<Handle>(stream_or_event);
}

Stream* find_stream(cudaStream_t stream) {
  const Handle handle = handle_of(stream);
  if (handle == 0 || handle == kLegacyStream) return &queues().legacy;
  if (handle == kPerThreadStream) {
    thread_local const Handle own = new_handle();
    return &queues().per_thread.try_emplace(own, Stream{.settings = {.id = own}}).first->second;
  }
  const auto found = queues().created.find(handle);
  return found == queues().created.end() ? nullptr : &found->second;
}

Stream& stream_at(cudaStream_t handle) {
  Stream* const stream = find_stream(handle);
  if (stream == nullptr) fail(cudaErrorInvalidResourceHandle);
  return *stream;
}

StreamEvent& event_at(cudaEvent_t handle) {
  const auto found = queues().events.find(handle_of(handle));
  require(found != queues().events.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

/// What a wait for the stream waits for. An idle blocking stream is done, even while the legacy stream is busy.
std::vector<WorkId> outstanding(const Stream& stream) {
  std::vector<WorkId> work;
  if (stream.last != 0) work.push_back(stream.last);
  if (!stream.is_legacy()) return work;
  for (const auto& [id, last] : queues().ahead_of_legacy) {
    work.push_back(last);
  }
  return work;
}

std::vector<WorkId> predecessors(const Stream& stream) {
  std::vector<WorkId> work = outstanding(stream);
  if (stream.is_blocking() && queues().legacy.last > stream.last) work.push_back(queues().legacy.last);
  return work;
}

bool is_done(WorkId work) {
  return work == 0 || poll({&work, 1});
}

}  // namespace

cudaStream_t create_stream(unsigned flags, int priority) {
  require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking);
  const Handle handle = new_handle();
  queues().created[handle].settings = {
      .id = handle, .flags = flags, .priority = std::clamp(priority, kGreatestPriority, kLeastPriority)};
  return reinterpret_cast<cudaStream_t>(handle);  // NOLINT(performance-no-int-to-ptr)
}

void destroy_stream(cudaStream_t stream) {
  require(queues().created.erase(handle_of(stream)) != 0, cudaErrorInvalidResourceHandle);
}

bool is_stream(cudaStream_t stream) {
  return find_stream(stream) != nullptr;
}

StreamSettings settings_of(cudaStream_t stream) {
  return stream_at(stream).settings;
}

WorkId queue(cudaStream_t stream, Work work, HostCall call, WorkId also_after) {
  Stream& target = stream_at(stream);
  std::vector<WorkId> after = predecessors(target);
  if (also_after != 0) after.push_back(also_after);
  target.last = device().enqueue(std::move(work), std::move(after), std::move(call));
  if (target.is_legacy()) queues().ahead_of_legacy.clear();
  if (target.is_blocking()) queues().ahead_of_legacy[target.settings.id] = target.last;
  return target.last;
}

WorkId last_in(cudaStream_t stream) {
  return stream_at(stream).last;
}

void queue_marker(cudaStream_t stream) {
  queue(stream, work::Marker{}, this_call());
}

void queue_host_function(cudaStream_t stream, std::function<void()> function) {
  queue(stream, host_function(std::move(function)), this_call());
}

void wait_for(WorkId work) {
  if (work != 0) await({&work, 1});
}

void wait_for_turn(cudaStream_t stream) {
  await(predecessors(stream_at(stream)));
}

void synchronize_stream(cudaStream_t stream) {
  await(outstanding(stream_at(stream)));
}

void synchronize_device() {
  await_all();
}

bool is_stream_done(cudaStream_t stream) {
  return poll(outstanding(stream_at(stream)));
}

cudaEvent_t create_event(unsigned flags) {
  const bool is_timed = (flags & cudaEventDisableTiming) == 0;
  require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
  require(!is_timed || (flags & cudaEventInterprocess) == 0);
  const Handle handle = new_handle();
  queues().events[handle].is_timed = is_timed;
  return reinterpret_cast<cudaEvent_t>(handle);  // NOLINT(performance-no-int-to-ptr)
}

void destroy_event(cudaEvent_t event) {
  require(queues().events.erase(handle_of(event)) != 0, cudaErrorInvalidResourceHandle);
}

void record_event(cudaEvent_t event, cudaStream_t stream) {
  StreamEvent& recorded = event_at(event);
  recorded.marker = queue(stream, work::Marker{}, this_call());
}

void queue_wait_for_event(cudaStream_t stream, cudaEvent_t event) {
  queue(stream, work::Marker{}, this_call(), event_at(event).marker);
}

void synchronize_event(cudaEvent_t event) {
  wait_for(event_at(event).marker);
}

bool is_event_done(cudaEvent_t event) {
  return is_done(event_at(event).marker);
}

float milliseconds_between(cudaEvent_t start, cudaEvent_t end) {
  constexpr double kNanosecondsPerMillisecond = 1e6;
  const StreamEvent first = event_at(start);
  const StreamEvent second = event_at(end);
  require(first.is_timed && second.is_timed && first.marker != 0 && second.marker != 0, cudaErrorInvalidResourceHandle);
  require(is_done(second.marker) && is_done(first.marker), cudaErrorNotReady);
  const auto nanoseconds =
      static_cast<std::int64_t>(device().end_time(second.marker) - device().end_time(first.marker));
  return static_cast<float>(static_cast<double>(nanoseconds) / kNanosecondsPerMillisecond);
}

void reset_streams() {
  queues() = {};
}

}  // namespace gridlock::sim::cuda
