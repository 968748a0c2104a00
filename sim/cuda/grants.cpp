#include "sim/cuda/grants.hpp"

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/pools.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/properties.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

std::map<unsigned, std::uint64_t> granted_bytes;
const RunTable kGrantedBytesTable = inherited_table([]() -> auto& { return granted_bytes; });

/// Without most that are freed, so that a run costs no more after many allocations than after few.
const RunTable kGrantTable = run_table(grants, [](const std::map<Pointer, Grant>& all) {
  std::map<Pointer, Grant> kept;
  std::ranges::copy_if(all, std::inserter(kept, kept.end()), [](const auto& each) {
    return !each.second.freed_by || each.second.is_of_graph || each.second.is_lost_to_reset;
  });
  return kept;
});

std::uint64_t& granted_bytes_of(unsigned ordinal) {
  return granted_bytes[ordinal];
}

/// Managed memory may be more than the device has.
std::uint64_t device_bytes_of(const Grant& grant) {
  return grant.kind == MemoryKind::device ? grant.bytes : 0;
}

}  // namespace

std::map<Pointer, Grant>& grants() {
  static std::map<Pointer, Grant> the_grants;
  return the_grants;
}

Pointer add_grant(const Grant& grant) {
  Grant added = grant;
  mark_live(added);
  const Pointer base =
      device().allocate({.kind = grant.kind, .bytes = grant.bytes, .made_by = this_call(), .device = grant.device});
  grants()[base] = added;
  return base;
}

Grant& grant_to_free(Pointer pointer, bool is_pinned) {
  const Allocation* const holder = known_allocation_at(pointer);
  const auto found = grants().find(pointer);
  if (holder == nullptr || found == grants().end() || (holder->kind == MemoryKind::pinned) != is_pinned) {
    report_invalid_free(pointer, holder);
    fail(cudaErrorInvalidValue);
  }
  Grant& grant = found->second;
  // Destructors that run after a final cudaDeviceReset are common, and harmless.
  if (grant.freed_by && !grant.is_lost_to_reset) report_second_free(*holder, *grant.freed_by);
  require(!grant.freed_by);
  return grant;
}

void mark_live(Grant& grant) {
  require(device_bytes_of(grant) <= device_memory_bytes() - granted_bytes_of(grant.device), cudaErrorMemoryAllocation);
  if (grant.pool != nullptr) take_from_pool(grant.pool, grant.bytes);
  granted_bytes_of(grant.device) += device_bytes_of(grant);
  grant.freed_by.reset();
}

void mark_freed(Grant& grant, const HostCall& call) {
  if (grant.freed_by) return;
  grant.freed_by = call;
  granted_bytes_of(grant.device) -= device_bytes_of(grant);
  return_to_pool(grant.pool, grant.bytes);
}

void free_now(Pointer base, const HostCall& call) {
  wait_for(device().enqueue(work::Free{base}, {}, call));
}

std::uint64_t free_device_bytes() {
  return device_memory_bytes() - granted_bytes_of(current_device());
}

}  // namespace gridlock::sim::cuda
