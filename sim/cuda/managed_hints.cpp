#include "sim/cuda/managed_hints.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <vector>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

constexpr std::uint64_t kHintedPageBytes = 4096;

struct PageHints {
  bool is_read_mostly = false;
  cudaMemLocation preferred{};
  cudaMemLocation prefetched{};
  std::uint64_t accessors = 0;  ///< The host has the lowest bit, and each device one above that.
};

std::map<Pointer, std::vector<PageHints>> hints_by_base;
const RunTable kHintTable = inherited_table([]() -> auto& { return hints_by_base; });

std::span<PageHints> hints_for(const void* start, std::size_t bytes) {
  require_managed(start, bytes);
  require(bytes != 0);
  const Allocation& allocation = *live_allocation_at(start);
  std::vector<PageHints>& pages = hints_by_base[allocation.base];
  pages.resize((allocation.bytes / kHintedPageBytes) + 1);
  const std::uint64_t offset = pointer_of(start) - allocation.base;
  const std::uint64_t first = offset / kHintedPageBytes;
  return std::span(pages).subspan(first, ((offset + bytes - 1) / kHintedPageBytes) - first + 1);
}

int ordinal_of(cudaMemLocation location) {
  if (location.type == cudaMemLocationTypeInvalid) return cudaInvalidDeviceId;
  return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

void require_location(cudaMemLocation location) {
  require(location.type != cudaMemLocationTypeInvalid);
  if (location.type == cudaMemLocationTypeDevice) checked_device(location.id);
}

std::uint64_t accessor_bit(int ordinal) {
  return std::uint64_t{1} << static_cast<unsigned>(ordinal - cudaCpuDeviceId);
}

/// No location, if the pages differ.
cudaMemLocation common_location(std::span<const PageHints> pages, cudaMemLocation PageHints::* member) {
  const cudaMemLocation first = pages.front().*member;
  const auto is_same = [&](const PageHints& page) { return ordinal_of(page.*member) == ordinal_of(first); };
  return std::ranges::all_of(pages, is_same) ? first : cudaMemLocation{};
}

std::vector<int> range_attribute(std::span<const PageHints> pages, cudaMemRangeAttribute attribute) {
  const cudaMemLocation preferred = common_location(pages, &PageHints::preferred);
  const cudaMemLocation prefetched = common_location(pages, &PageHints::prefetched);
  switch (attribute) {
    case cudaMemRangeAttributeReadMostly: return {std::ranges::all_of(pages, &PageHints::is_read_mostly) ? 1 : 0};
    case cudaMemRangeAttributePreferredLocation: return {ordinal_of(preferred)};
    case cudaMemRangeAttributePreferredLocationType: return {preferred.type};
    case cudaMemRangeAttributePreferredLocationId: return {preferred.id};
    case cudaMemRangeAttributeLastPrefetchLocation: return {ordinal_of(prefetched)};
    case cudaMemRangeAttributeLastPrefetchLocationType: return {prefetched.type};
    case cudaMemRangeAttributeLastPrefetchLocationId: return {prefetched.id};
    case cudaMemRangeAttributeAccessedBy: break;
    default: fail(cudaErrorInvalidValue);
  }
  std::vector<int> accessors;
  for (int ordinal = cudaCpuDeviceId; ordinal < static_cast<int>(device_count()); ++ordinal) {
    const auto has_it = [&](const PageHints& page) { return (page.accessors & accessor_bit(ordinal)) != 0; };
    if (std::ranges::all_of(pages, has_it)) accessors.push_back(ordinal);
  }
  return accessors;
}

}  // namespace

void require_managed(const void* start, std::size_t bytes) {
  const Allocation* const allocation = live_allocation_at(start);
  require(allocation != nullptr && allocation->kind == MemoryKind::managed &&
          bytes <= allocation->base + allocation->bytes - pointer_of(start));
}

void advise(const void* start, std::size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  if (advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy) require_location(location);
  for (PageHints& page : hints_for(start, bytes)) {
    switch (advice) {
      case cudaMemAdviseSetReadMostly: page.is_read_mostly = true; break;
      case cudaMemAdviseUnsetReadMostly: page.is_read_mostly = false; break;
      case cudaMemAdviseSetPreferredLocation: page.preferred = location; break;
      case cudaMemAdviseUnsetPreferredLocation: page.preferred = {}; break;
      case cudaMemAdviseSetAccessedBy: page.accessors |= accessor_bit(ordinal_of(location)); break;
      case cudaMemAdviseUnsetAccessedBy: page.accessors &= ~accessor_bit(ordinal_of(location)); break;
      default: fail(cudaErrorInvalidValue);
    }
  }
}

void prefetch(const void* start, std::size_t bytes, cudaMemLocation location, cudaStream_t stream) {
  require_location(location);
  for (PageHints& page : hints_for(start, bytes)) {
    page.prefetched = location;
  }
  queue_hint(stream);
}

void discard_contents(void* start, std::size_t bytes, cudaStream_t stream) {
  require_managed(start, bytes);
  if (bytes != live_allocation_at(start)->bytes) device().refuse("discarding a part of an allocation");
  queue_hint(stream);
  queue(stream, work::Discard{pointer_of(start)}, this_call());
}

void get_range_attribute(void* answer, std::size_t answer_bytes, cudaMemRangeAttribute attribute, const void* start,
                         std::size_t bytes) {
  require(answer != nullptr && answer_bytes != 0 && answer_bytes % sizeof(int) == 0);
  require(answer_bytes == sizeof(int) || attribute == cudaMemRangeAttributeAccessedBy);
  std::vector<int> values = range_attribute(hints_for(start, bytes), attribute);
  values.resize(answer_bytes / sizeof(int), cudaInvalidDeviceId);
  std::memcpy(answer, values.data(), answer_bytes);
}

cudaMemLocation location_of(int ordinal) {
  if (ordinal == cudaCpuDeviceId) return {.type = cudaMemLocationTypeHost, .id = 0};
  return {.type = cudaMemLocationTypeDevice, .id = ordinal};
}

}  // namespace gridlock::sim::cuda
