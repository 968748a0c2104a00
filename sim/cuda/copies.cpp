#include "sim/cuda/copies.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "sim/base/large_buffers.hpp"
#include "sim/cuda/call_site.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/registry.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

/// How long a copy keeps the host.
enum class Wait : std::uint8_t { not_at_all, for_its_turn, until_done };

constexpr Cover kPageableInGraph =
    approximated("a graph copies to or from pageable memory, whose accesses are not checked");

struct CheckedCopy {
  Place target{};
  Place source{};
  cudaExtent extent{};
  cudaMemcpyKind kind = cudaMemcpyDefault;
  Residence to = Residence::device;
  Residence from = Residence::device;
};

bool is_on_host(Residence residence) {
  return residence == Residence::pageable || residence == Residence::page_locked;
}

Wait wait_of(Residence target, Residence source, bool is_async) {
  if (target == Residence::pageable || (is_on_host(target) && is_on_host(source))) return Wait::until_done;
  if (is_async) return Wait::not_at_all;
  if (target != Residence::device) return Wait::until_done;
  if (source == Residence::pageable) return Wait::for_its_turn;
  return source == Residence::device ? Wait::not_at_all : Wait::until_done;
}

/// Takes the bytes now, so that the program may reuse its buffer while the copy is still queued.
void stage(work::Copy& slice) {
  reserve_in_memory(slice.staged, slice.rows * slice.bytes);
  for (std::uint64_t row = 0; row < slice.rows; ++row) {
    const auto* const first = static_cast<const std::byte*>(address_of(slice.source + (row * slice.source_pitch)));
    slice.staged.insert(slice.staged.end(), first, first + slice.bytes);
  }
  slice.source_pitch = slice.bytes;
}

CheckedCopy checked_copy(Place target, Place source, cudaExtent extent, cudaMemcpyKind kind, bool is_in_graph) {
  const bool is_on_device = kind == cudaMemcpyDeviceToDevice;
  const Residence to = checked_residence(
      target, extent,
      {.writes = true, .is_called_device = is_on_device || kind == cudaMemcpyHostToDevice, .is_in_graph = is_in_graph});
  const Residence from = checked_residence(
      source, extent, {.is_called_device = is_on_device || kind == cudaMemcpyDeviceToHost, .is_in_graph = is_in_graph});
  if (to == Residence::pageable) touch_both_ends(target, extent);
  if (from == Residence::pageable) touch_both_ends(source, extent);
  if (is_in_graph && (to == Residence::pageable || from == Residence::pageable)) device().note(kPageableInGraph);
  if (overlap(target, source, extent)) report_overlapping_copy();
  return {.target = target, .source = source, .extent = extent, .kind = kind, .to = to, .from = from};
}

cudaPitchedPtr pitched(Place place, cudaExtent extent) {
  return {.ptr = const_cast<void*>(place.start),
          .pitch = place.pitch,
          .xsize = extent.width,
          .ysize = place.slice_pitch != 0 && place.pitch != 0 ? place.slice_pitch / place.pitch : extent.height};
}

cudaMemcpy3DParms copy_parameters(Place target, Place source, cudaExtent extent, cudaMemcpyKind kind) {
  cudaMemcpy3DParms parameters{};
  parameters.dstPtr = pitched(target, extent);
  parameters.srcPtr = pitched(source, extent);
  parameters.extent = extent;
  parameters.kind = kind;
  return parameters;
}

Task task_of(const CheckedCopy& copy, bool is_staged) {
  Task task{.parameters = copy_parameters(copy.target, copy.source, copy.extent, copy.kind), .call = this_call()};
  for (std::uint64_t depth = 0; depth < copy.extent.depth; ++depth) {
    work::Copy slice{.target = pointer_of(copy.target.start) + (depth * copy.target.slice_pitch),
                     .source = pointer_of(copy.source.start) + (depth * copy.source.slice_pitch),
                     .bytes = copy.extent.width,
                     .rows = copy.extent.height,
                     .target_pitch = copy.target.pitch,
                     .source_pitch = copy.source.pitch};
    if (is_staged) stage(slice);
    task.steps.emplace_back(std::move(slice));
  }
  return task;
}

/// Only the forms whose names end in Async can be captured.
bool is_captured(Turn turn) {
  if (!turn.is_async) require_outside_capture(turn.stream);
  return is_capturing(turn.stream);
}

// CUDA C++ Programming Guide, "Peer-to-Peer Memory Copy": it follows all earlier work of the devices, and all their
// later work follows it. Within one device an H100 does no such thing, even for cudaMemcpyPeer.
void copy_between_devices(const CheckedCopy& copy, unsigned target_device, unsigned source_device) {
  constexpr Cover kSerializedCopy =
      approximated("a copy between two devices is ordered as NVIDIA documents it, which no GPU has confirmed");
  const DeviceSet devices = only_device(target_device) | only_device(source_device) | only_device(current_device());
  const bool is_serialized = target_device != source_device;
  if (is_serialized) queue_marker(nullptr, last_work_of(devices));
  const WorkId last = submit_task(nullptr, task_of(copy, /*is_staged=*/false));
  if (!is_serialized) return;
  device().note(kSerializedCopy);
  order_devices_after(devices, last);
}

unsigned device_at(Place place) {
  return known_allocation_at(pointer_of(place.start))->device;
}

void require_direction(cudaMemcpyKind kind) {
  require(static_cast<unsigned>(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
}

void copy_extent(Place target, Place source, cudaExtent extent, cudaMemcpyKind kind, Turn turn) {
  require_direction(kind);
  if (is_empty(extent)) return;
  const bool is_in_graph = is_captured(turn);
  const CheckedCopy copy = checked_copy(target, source, extent, kind, is_in_graph);
  if (!turn.is_async && turn.stream == nullptr && copy.to == Residence::device && copy.from == Residence::device) {
    return copy_between_devices(copy, device_at(target), device_at(source));
  }
  const Wait wait = is_in_graph ? Wait::not_at_all : wait_of(copy.to, copy.from, turn.is_async);
  if (wait == Wait::for_its_turn) wait_for_turn(turn.stream);
  const bool is_staged = copy.from == Residence::pageable && wait != Wait::until_done && !is_in_graph;
  const WorkId last = submit_task(turn.stream, task_of(copy, is_staged));
  if (wait == Wait::until_done) wait_for(last);
}

void require_pitches(Place target, Place source, cudaExtent extent) {
  if (is_empty(extent) || (extent.width <= target.pitch && extent.width <= source.pitch)) return;
  fail(extent.height > 1 ? cudaErrorInvalidPitchValue : cudaErrorInvalidValue);
}

Place place_within(const cudaPitchedPtr& memory, cudaPos position, cudaExtent extent) {
  require(extent.depth <= 1 || position.y + extent.height <= memory.ysize);
  Place place = place_of(memory);
  place.start =
      address_of(pointer_of(memory.ptr) + (position.z * place.slice_pitch) + (position.y * place.pitch) + position.x);
  return place;
}

void* start_of(SymbolRange range) {
  const Symbol symbol = symbol_at(range.symbol);
  // Any further, and the copy would be blamed on whatever lies there.
  return address_of(symbol.base + std::min<std::uint64_t>(range.offset, symbol.bytes));
}

/// The target, and then the source.
std::pair<Place, Place> places_of(const cudaMemcpy3DParms& parameters) {
  // No call here makes an array.
  require(parameters.dstArray == nullptr && parameters.srcArray == nullptr);
  const Place target = place_within(parameters.dstPtr, parameters.dstPos, parameters.extent);
  const Place source = place_within(parameters.srcPtr, parameters.srcPos, parameters.extent);
  require_pitches(target, source, parameters.extent);
  return {target, source};
}

Residence checked_fill(Place target, unsigned element_bytes, cudaExtent extent, bool is_in_graph) {
  require(extent.height == 1 || (extent.width <= target.pitch && target.pitch % element_bytes == 0));
  require(pointer_of(target.start) % element_bytes == 0);
  return checked_residence(target, extent, {.writes = true, .is_in_graph = is_in_graph});
}

Task task_of(const cudaMemsetParams& fill) {
  const std::uint64_t bytes = fill.width * fill.elementSize;
  std::array<std::byte, sizeof fill.value> value{};
  std::memcpy(value.data(), &fill.value, value.size());
  Task task{.parameters = fill, .call = this_call()};
  if (std::count(value.begin(), value.begin() + fill.elementSize, value[0]) == fill.elementSize) {
    task.steps.emplace_back(work::Fill{
        .target = pointer_of(fill.dst), .value = value[0], .bytes = bytes, .rows = fill.height, .pitch = fill.pitch});
    return task;
  }
  // Every row is copied from the one that is staged.
  work::Copy rows{.target = pointer_of(fill.dst), .bytes = bytes, .rows = fill.height, .target_pitch = fill.pitch};
  reserve_in_memory(rows.staged, bytes);
  for (std::uint64_t element = 0; element < fill.width; ++element) {
    rows.staged.insert(rows.staged.end(), value.begin(), value.begin() + fill.elementSize);
  }
  task.steps.emplace_back(std::move(rows));
  return task;
}

}  // namespace

void copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind, Turn turn) {
  copy_extent({.start = target, .pitch = bytes}, {.start = source, .pitch = bytes}, {bytes, 1, 1}, kind, turn);
}

void copy_2d(Place target, Place source, std::size_t width, std::size_t height, cudaMemcpyKind kind, Turn turn) {
  const cudaExtent extent{width, height, 1};
  require_pitches(target, source, extent);
  copy_extent(target, source, extent, kind, turn);
}

void copy_3d(const cudaMemcpy3DParms& parameters, Turn turn) {
  const auto [target, source] = places_of(parameters);
  copy_extent(target, source, parameters.extent, parameters.kind, turn);
}

void copy_to_symbol(SymbolRange target, const void* source, cudaMemcpyKind kind, Turn turn) {
  if (target.bytes != 0) copy_3d(linear_copy(target, source, kind), turn);
}

void copy_from_symbol(void* target, SymbolRange source, cudaMemcpyKind kind, Turn turn) {
  if (source.bytes != 0) copy_3d(linear_copy(target, source, kind), turn);
}

void fill(Place target, int value, cudaExtent extent, Turn turn) {
  fill_elements(target, static_cast<unsigned char>(value), 1, extent, turn);
}

void fill_elements(Place target, std::uint32_t value, unsigned element_bytes, cudaExtent extent, Turn turn) {
  if (is_empty(extent)) return;
  const Residence residence = checked_fill(target, element_bytes, extent, is_captured(turn));
  WorkId last = 0;
  for (std::uint64_t depth = 0; depth < extent.depth; ++depth) {
    last = submit_task(turn.stream, task_of({.dst = address_of(pointer_of(target.start) + (depth * target.slice_pitch)),
                                             .pitch = target.pitch,
                                             .value = value,
                                             .elementSize = element_bytes,
                                             .width = extent.width / element_bytes,
                                             .height = extent.height}));
  }
  // CUDA Runtime API, cudaMemset: "asynchronous with respect to the host unless devPtr refers to pinned host memory".
  if (!turn.is_async && residence == Residence::page_locked) wait_for(last);
}

void require_usable_by_device(const void* start, std::uint64_t bytes, std::string_view verb) {
  if (bytes == 0) return;
  // Whether a graph's memory is there is judged when the work runs.
  checked_residence({.start = start, .pitch = bytes}, {bytes, 1, 1}, {.writes = verb == "writes", .is_in_graph = true});
}

void copy_to_peer(const cudaMemcpy3DPeerParms& parameters, Turn turn) {
  checked_device(parameters.dstDevice);
  checked_device(parameters.srcDevice);
  require_outside_capture(turn.stream);
  copy_3d({.srcArray = parameters.srcArray,
           .srcPos = parameters.srcPos,
           .srcPtr = parameters.srcPtr,
           .dstArray = parameters.dstArray,
           .dstPos = parameters.dstPos,
           .dstPtr = parameters.dstPtr,
           .extent = parameters.extent,
           .kind = cudaMemcpyDeviceToDevice},
          turn);
}

void copy_batch(std::span<const BatchedCopy> copies, cudaStream_t stream) {
  require(!copies.empty() && !settings_of(stream).is_legacy);
  require(!is_capturing(stream), cudaErrorStreamCaptureUnsupported);
  std::vector<Task> tasks;
  bool must_wait = false;
  for (const BatchedCopy& each : copies) {
    require(!is_empty(each.extent));
    require_pitches(each.target, each.source, each.extent);
    const CheckedCopy copy =
        checked_copy(each.target, each.source, each.extent, cudaMemcpyDefault, /*is_in_graph=*/false);
    const bool is_staged = each.reads_during_call && copy.from != Residence::device;
    must_wait |= copy.to == Residence::pageable || (each.reads_during_call && !is_staged);
    tasks.push_back(task_of(copy, is_staged));
  }
  const WorkId start = queue_marker(stream);
  std::vector<WorkId> queued;
  for (Task& task : tasks) {
    for (Work& step : task.steps) {
      queued.push_back(device().enqueue(std::move(step), {start}, task.call));
    }
  }
  const WorkId end = queue_marker(stream, std::move(queued));
  if (must_wait) wait_for(end);
}

Task copy_task(const cudaMemcpy3DParms& parameters) {
  require_direction(parameters.kind);
  require(!is_empty(parameters.extent));
  const auto [target, source] = places_of(parameters);
  Task task = task_of(checked_copy(target, source, parameters.extent, parameters.kind, /*is_in_graph=*/true),
                      /*is_staged=*/false);
  task.parameters = parameters;
  return task;
}

Task fill_task(const cudaMemsetParams& parameters) {
  const unsigned element_bytes = parameters.elementSize;
  cudaExtent extent{0, parameters.height, 1};
  require(element_bytes == 1 || element_bytes == 2 || element_bytes == 4);
  require(!__builtin_mul_overflow(parameters.width, element_bytes, &extent.width) && !is_empty(extent));
  checked_fill({.start = parameters.dst, .pitch = parameters.pitch}, element_bytes, extent, /*is_in_graph=*/true);
  return task_of(parameters);
}

cudaMemcpy3DParms linear_copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind) {
  return copy_parameters({.start = target, .pitch = bytes}, {.start = source, .pitch = bytes}, {bytes, 1, 1}, kind);
}

cudaMemcpy3DParms linear_copy(SymbolRange target, const void* source, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyDeviceToHost && kind != cudaMemcpyHostToHost, cudaErrorInvalidMemcpyDirection);
  return linear_copy(start_of(target), source, target.bytes, kind);
}

cudaMemcpy3DParms linear_copy(void* target, SymbolRange source, cudaMemcpyKind kind) {
  require(kind != cudaMemcpyHostToDevice && kind != cudaMemcpyHostToHost, cudaErrorInvalidMemcpyDirection);
  return linear_copy(target, start_of(source), source.bytes, kind);
}

}  // namespace gridlock::sim::cuda
