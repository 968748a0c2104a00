#include "sim/cuda/places.hpp"

#include <limits>

#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

/// From the first byte to the last. It saturates, since a negative size arrives as a huge one.
std::uint64_t span_of(Place place, cudaExtent extent) {
  std::uint64_t rows = 0;
  std::uint64_t slices = 0;
  std::uint64_t span = 0;
  const bool overflows = __builtin_mul_overflow(extent.height - 1, place.pitch, &rows) ||
                         __builtin_mul_overflow(extent.depth - 1, place.slice_pitch, &slices) ||
                         __builtin_add_overflow(rows, slices, &span) ||
                         __builtin_add_overflow(span, extent.width, &span);
  return overflows ? std::numeric_limits<std::uint64_t>::max() : span;
}

/// A pointer just past an allocation still belongs to it, unless the host's own memory goes on from there.
const Allocation* allocation_meant_by(Pointer pointer) {
  if (const Allocation* const holder = known_allocation_at(pointer)) return holder;
  const Allocation* const before = known_allocation_at(pointer - 1);
  return before != nullptr && before->kind != MemoryKind::registered ? before : nullptr;
}

/// A graph's own memory is not there until the graph runs, so only then can its use be judged.
bool is_of_graph(const Allocation& allocation) {
  const auto found = grants().find(allocation.base);
  return found != grants().end() && found->second.is_of_graph;
}

Residence residence_of(Place place, cudaExtent extent, PlaceUse use) {
  const std::string_view verb = use.writes ? "writes" : "reads";
  const Pointer first = pointer_of(place.start);
  const Allocation* const allocation = allocation_meant_by(first);
  if (allocation == nullptr) return Residence::pageable;
  if (allocation->is_of_device_heap) {
    report_use_of_device_heap(verb, *allocation);
    fail(cudaErrorInvalidValue);
  }
  const HostCall* const freed_by = freeing_call(*allocation);
  if (freed_by != nullptr && !(use.is_in_graph && is_of_graph(*allocation))) {
    report_use_after_free(verb, *allocation, *freed_by);
    fail(cudaErrorInvalidValue);
  }
  const Pointer end = allocation->base + allocation->bytes;
  if (const std::uint64_t span = span_of(place, extent); span > end - first) {
    // Only cuMemMap puts allocations side by side.
    if (allocation->kind == MemoryKind::device && known_allocation_at(end) != nullptr) {
      device().refuse("a copy or memset across two mappings of cuMemMap");
    }
    report_out_of_bounds(verb, *allocation, first, span);
    fail(cudaErrorInvalidValue);
  }
  if (is_page_locked(allocation->kind)) return Residence::page_locked;
  return allocation->kind == MemoryKind::managed ? Residence::managed : Residence::device;
}

Pointer start_of_row(Place place, cudaExtent extent, std::uint64_t row) {
  return pointer_of(place.start) + (row / extent.height * place.slice_pitch) + (row % extent.height * place.pitch);
}

}  // namespace

Residence checked_residence(Place place, cudaExtent extent, PlaceUse use) {
  const Residence residence = residence_of(place, extent, use);
  // A GPU goes by the pointers, and asks of the direction only that it can reach each end that is called the device's.
  if (place.start == nullptr || (use.is_called_device && residence == Residence::pageable)) {
    warn_of_refused_copy(use.writes ? "destination" : "source");
    fail(cudaErrorInvalidValue);
  }
  return residence;
}

void touch_both_ends(Place place, cudaExtent extent) {
  const OnProgramsBehalf on_programs_behalf;
  for (const Pointer end : {pointer_of(place.start), pointer_of(place.start) + span_of(place, extent) - 1}) {
    [[maybe_unused]] const char byte = *static_cast<const volatile char*>(address_of(end));
  }
}

bool overlap(Place first, Place second, cudaExtent extent) {
  const std::uint64_t rows = extent.height * extent.depth;
  const bool is_same =
      first.start == second.start && start_of_row(first, extent, rows - 1) == start_of_row(second, extent, rows - 1);
  if (is_same) return false;
  // Rows lie in rising order, so this walks both as a merge does.
  for (std::uint64_t in_first = 0, in_second = 0; in_first < rows && in_second < rows;) {
    const Pointer one = start_of_row(first, extent, in_first);
    const Pointer other = start_of_row(second, extent, in_second);
    if (one < other + extent.width && other < one + extent.width) return true;
    ++(one < other ? in_first : in_second);
  }
  return false;
}

}  // namespace gridlock::sim::cuda
