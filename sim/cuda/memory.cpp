#include "sim/cuda/memory.hpp"

#include <map>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/device_settings.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/peers.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

struct Registration {
  std::uint64_t bytes = 0;
  unsigned flags = 0;
  unsigned device = 0;
};

std::map<Pointer, Registration>& registrations() {
  static std::map<Pointer, Registration> the_registrations;
  return the_registrations;
}

const RunTable kRegistrationTable = inherited_table(registrations);

void free_granted(void* address, bool is_pinned) {
  require_safe_beside_captures();
  if (address == nullptr) return;
  const Grant& grant = grant_to_free(pointer_of(address), is_pinned);
  const HostCall call = this_call();
  // For memory from a pool, a GPU trusts that all its uses are over.
  if (grant.pool == nullptr)
    synchronize_devices(grant.kind == MemoryKind::device ? users_of_device(grant.device) : kEveryDevice);
  // Another thread may have freed it during the wait.
  mark_freed(grant_to_free(pointer_of(address), is_pinned), call);
  free_now(pointer_of(address), call);
}

bool overlaps_registration(Pointer first, std::uint64_t bytes) {
  const auto beyond = registrations().lower_bound(first + bytes);
  if (beyond == registrations().begin()) return false;
  const auto& [base, registration] = *std::prev(beyond);
  return base + registration.bytes > first;
}

bool has_another_device_a_heap() {
  const unsigned own = current_device();
  for (unsigned ordinal = 0; ordinal < device_count(); ++ordinal) {
    const OnDevice on_device(ordinal);
    if (ordinal != own && device_settings().has_heap) return true;
  }
  return false;
}

}  // namespace

const Allocation* known_allocation_at(Pointer pointer) {
  const Allocation* const allocation = device().allocation_at(pointer);
  const bool is_pageable_again =
      allocation != nullptr && allocation->kind == MemoryKind::registered && allocation->freed_by;
  return is_pageable_again ? nullptr : allocation;
}

const HostCall* freeing_call(const Allocation& allocation) {
  const auto found = grants().find(allocation.base);
  const std::optional<HostCall>& freed_by = found != grants().end() ? found->second.freed_by : allocation.freed_by;
  return freed_by ? &*freed_by : nullptr;
}

const Allocation* live_allocation_at(const void* address) {
  const Allocation* const allocation = known_allocation_at(pointer_of(address));
  return allocation != nullptr && freeing_call(*allocation) == nullptr ? allocation : nullptr;
}

void allocate(void** result, MemoryKind kind, std::uint64_t bytes, unsigned host_flags) {
  at(result) = nullptr;
  require_safe_beside_captures();
  if (bytes == 0) return;
  const Pointer base = add_grant({.kind = kind, .bytes = bytes, .device = current_device(), .host_flags = host_flags});
  if (kind == MemoryKind::device) keep_to_peers(base);
  *result = address_of(base);
}

void free_device_memory(void* address) {
  free_granted(address, /*is_pinned=*/false);
}

void free_pinned_memory(void* address) {
  free_granted(address, /*is_pinned=*/true);
}

void register_host_memory(void* address, std::uint64_t bytes, unsigned flags) {
  const Pointer base = pointer_of(address);
  require_safe_beside_captures();
  require(base != 0 && bytes != 0 && base + bytes > base);
  require(!overlaps_registration(base, bytes), cudaErrorHostMemoryAlreadyRegistered);
  require(known_allocation_at(base) == nullptr);
  device().allocate({.kind = MemoryKind::registered,
                     .bytes = bytes,
                     .base = base,
                     .made_by = this_call(),
                     .device = current_device()});
  registrations()[base] = {.bytes = bytes, .flags = flags, .device = current_device()};
}

void unregister_host_memory(void* address) {
  require_safe_beside_captures();
  require(live_allocation_at(address) != nullptr, cudaErrorHostMemoryNotRegistered);
  require(registrations().erase(pointer_of(address)) != 0);
  synchronize_devices(kEveryDevice);
  free_now(pointer_of(address), this_call());
}

unsigned host_flags_of(const Allocation& allocation) {
  const unsigned asked = allocation.kind == MemoryKind::registered ? registrations().at(allocation.base).flags
                                                                   : grants().at(allocation.base).host_flags;
  // With unified addressing, all page-locked memory is mapped.
  return asked | cudaHostAllocMapped;
}

void reset_memory() {
  const HostCall call = this_call();
  std::vector<Pointer> lost;
  for (auto& [base, grant] : grants()) {
    if (grant.freed_by || grant.device != current_device()) continue;
    mark_freed(grant, call);
    grant.is_lost_to_reset = true;
    lost.push_back(base);
  }
  for (const auto& [base, registration] : registrations()) {
    if (registration.device == current_device()) lost.push_back(base);
  }
  for (const Pointer base : lost) {
    registrations().erase(base);
    free_now(base, call);
  }
  // The simulated devices share one heap.
  if (!has_another_device_a_heap()) device().empty_heap(call);
}

}  // namespace gridlock::sim::cuda
