#include "sim/cuda/streams.hpp"

#include <map>
#include <utility>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/handles.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

using StreamId = std::uint64_t;

struct Stream {
  StreamSettings settings{};
  WorkId last = 0;
};

/// The streams of one device.
struct Queues {
  Stream legacy{};
  std::map<StreamId, Stream> per_thread{};  ///< By a number that the thread has.
  WorkId barrier = 0;

  /// The last work of each blocking stream, destroyed or not, that the legacy stream does not follow yet.
  std::map<StreamId, WorkId> ahead_of_legacy{};

  /// The last work of each non-blocking stream, destroyed or not.
  std::map<StreamId, WorkId> apart_from_legacy{};
};

struct AllStreams {
  std::map<unsigned, Queues> of_device{};
  std::map<cudaStream_t, Stream> created{};
};

AllStreams& all_streams() {
  static AllStreams streams;
  return streams;
}

const RunTable kStreamTable = inherited_table(all_streams);

Queues& queues_of(unsigned ordinal) {
  const auto [found, is_new] = all_streams().of_device.try_emplace(ordinal);
  if (is_new) found->second.legacy.settings = {.id = next_handle_number(), .device = ordinal, .is_legacy = true};
  return found->second;
}

Stream* find_stream(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) return &queues_of(current_device()).legacy;
  if (stream == cudaStreamPerThread) {
    thread_local const StreamId thread = next_handle_number();
    const auto [found, is_new] = queues_of(current_device()).per_thread.try_emplace(thread);
    if (is_new) found->second.settings = {.id = next_handle_number(), .device = current_device()};
    return &found->second;
  }
  const auto found = all_streams().created.find(stream);
  return found == all_streams().created.end() ? nullptr : &found->second;
}

Stream& stream_at(cudaStream_t handle) {
  Stream* const stream = find_stream(handle);
  if (stream != nullptr) return *stream;
  warn_of_bad_handle("stream");
  fail(cudaErrorInvalidResourceHandle);
}

/// For a call that reaches the device at once.
Stream& uncaptured_stream(cudaStream_t handle) {
  require_outside_capture(handle);
  return stream_at(handle);
}

void add_last_work(std::vector<WorkId>& work, const std::map<StreamId, WorkId>& streams) {
  for (const auto& [id, last] : streams) {
    work.push_back(last);
  }
}

/// What a wait for the stream waits for. An idle blocking stream is done, even while the legacy stream is busy.
std::vector<WorkId> outstanding(const Stream& stream) {
  std::vector<WorkId> work;
  if (stream.last != 0) work.push_back(stream.last);
  if (stream.settings.is_legacy) add_last_work(work, queues_of(stream.settings.device).ahead_of_legacy);
  return work;
}

std::vector<WorkId> predecessors(const Stream& stream) {
  const Queues& queues = queues_of(stream.settings.device);
  std::vector<WorkId> work = outstanding(stream);
  if (stream.settings.is_blocking() && queues.legacy.last > stream.last) work.push_back(queues.legacy.last);
  if (queues.barrier > stream.last) work.push_back(queues.barrier);
  return work;
}

WorkId append(Stream& stream, Work work, HostCall call, std::vector<WorkId> after = {}) {
  const std::vector<WorkId> in_order = predecessors(stream);
  after.insert(after.begin(), in_order.begin(), in_order.end());
  stream.last = device().enqueue(std::move(work), std::move(after), std::move(call));
  Queues& queues = queues_of(stream.settings.device);
  if (stream.settings.is_legacy) {
    queues.ahead_of_legacy.clear();
  } else {
    (stream.settings.is_blocking() ? queues.ahead_of_legacy : queues.apart_from_legacy)[stream.settings.id] =
        stream.last;
  }
  return stream.last;
}

std::vector<WorkId> work_to_wait_for(cudaStream_t stream) {
  std::vector<WorkId> work = outstanding(uncaptured_stream(stream));
  require_safe_beside_captures();
  return work;
}

}  // namespace

cudaStream_t create_stream(unsigned flags, int priority) {
  require(flags == cudaStreamDefault || flags == cudaStreamNonBlocking);
  auto* const stream = new_handle<cudaStream_t>();
  StreamSettings& settings = all_streams().created[stream].settings;
  settings = {.id = reinterpret_cast<StreamId>(stream), .flags = flags, .device = current_device()};
  if (priority != kLeastPriority)
    set_launch_attribute(settings.launches, cudaLaunchAttributePriority, {.priority = priority});
  return stream;
}

void destroy_stream(cudaStream_t stream) {
  stream_at(stream);
  require(all_streams().created.contains(stream), cudaErrorInvalidResourceHandle);
  leave_capture(stream);
  all_streams().created.erase(stream);
}

bool is_stream(cudaStream_t stream) {
  return find_stream(stream) != nullptr;
}

StreamSettings& settings_of(cudaStream_t stream) {
  return stream_at(stream).settings;
}

WorkId submit_task(cudaStream_t stream, Task task) {
  if (is_capturing(stream)) {
    capture_task(stream, std::move(task));
    return 0;
  }
  Stream& target = uncaptured_stream(stream);
  for (Work& step : task.steps) {
    append(target, std::move(step), task.call);
  }
  return target.last;
}

WorkId queue(cudaStream_t stream, Work work, HostCall call) {
  Task task{.parameters = task::Opaque{}, .call = std::move(call)};
  task.steps.push_back(std::move(work));
  return submit_task(stream, std::move(task));
}

WorkId queue_marker(cudaStream_t stream, std::vector<WorkId> also_after) {
  return append(uncaptured_stream(stream), work::Marker{}, this_call(), std::move(also_after));
}

void queue_hint(cudaStream_t stream) {
  if (is_capturing(stream)) device().refuse(std::string(current_function()) + " in a stream capture");
  queue_marker(stream);
}

WorkId last_in(cudaStream_t stream) {
  return stream_at(stream).last;
}

std::vector<WorkId> last_work_of(DeviceSet devices) {
  std::vector<WorkId> work;
  for (const auto& [ordinal, queues] : all_streams().of_device) {
    if (!holds_device(devices, ordinal)) continue;
    work.insert(work.end(), {queues.legacy.last, queues.barrier});
    add_last_work(work, queues.ahead_of_legacy);
    add_last_work(work, queues.apart_from_legacy);
  }
  std::erase(work, 0);
  return work;
}

void order_devices_after(DeviceSet devices, WorkId work) {
  for (unsigned ordinal = 0; ordinal < device_count(); ++ordinal) {
    if (holds_device(devices, ordinal)) queues_of(ordinal).barrier = work;
  }
}

WorkId barrier_of(unsigned ordinal) {
  return queues_of(ordinal).barrier;
}

void wait_for(WorkId work) {
  if (work != 0) await({&work, 1});
}

void wait_for_turn(cudaStream_t stream) {
  await(predecessors(uncaptured_stream(stream)));
}

void synchronize_stream(cudaStream_t stream) {
  await(work_to_wait_for(stream));
}

void synchronize_devices(DeviceSet devices) {
  if (device_count() == 1) return await_all();
  await(last_work_of(devices));
}

void synchronize_device() {
  require_device_outside_capture();
  synchronize_devices(only_device(current_device()));
}

bool is_stream_done(cudaStream_t stream) {
  return poll(work_to_wait_for(stream));
}

void reset_streams() {
  all_streams().of_device.erase(current_device());
  std::erase_if(all_streams().created,
                [](const auto& each) { return each.second.settings.device == current_device(); });
}

}  // namespace gridlock::sim::cuda
