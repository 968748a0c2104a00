#include "sim/cuda/ordered_memory.hpp"

#include <vector>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/peers.hpp"
#include "sim/cuda/pools.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

namespace gridlock::sim::cuda {
namespace {

void* allocate_in_capture(std::uint64_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  std::vector<cudaMemAccessDesc> access;
  for (unsigned ordinal = 0; ordinal < device_count(); ++ordinal) {
    if (!holds_device(users_of(pool), ordinal)) continue;
    access.push_back({.location = {.type = cudaMemLocationTypeDevice, .id = static_cast<int>(ordinal)},
                      .flags = cudaMemAccessFlagsProtReadWrite});
  }
  cudaMemAllocNodeParams parameters{.poolProps = properties_of(pool),
                                    .accessDescs = access.data(),
                                    .accessDescCount = access.size(),
                                    .bytesize = bytes,
                                    .dptr = nullptr};
  capture_task(stream, allocation_task(parameters));
  return parameters.dptr;
}

void require_stream_for_memory(cudaStream_t stream) {
  require_outside_capture(stream);
  require_safe_beside_captures();
}

}  // namespace

void allocate_in_stream(void** result, std::uint64_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  at(result) = nullptr;
  const unsigned owner = device_of(properties_of(pool));
  if (is_capturing(stream)) {
    if (bytes != 0) *result = allocate_in_capture(bytes, pool, stream);
    return;
  }
  require_stream_for_memory(stream);
  if (bytes == 0) return;
  const Pointer base = add_grant({.bytes = bytes, .device = owner, .pool = pool});
  keep_to(users_of(pool), base);
  queue(stream, work::Discard{base}, this_call());
  *result = address_of(base);
}

void free_in_stream(void* address, cudaStream_t stream) {
  if (address == nullptr) return;
  if (is_capturing(stream)) return capture_task(stream, free_task(address));
  require_stream_for_memory(stream);
  Grant& grant = grant_to_free(pointer_of(address), /*is_pinned=*/false);
  const HostCall call = this_call();
  queue(stream, work::Free{pointer_of(address)}, call);
  mark_freed(grant, call);
}

void set_pool_access(cudaMemPool_t pool, std::span<const cudaMemAccessDesc> changes) {
  const DeviceSet users = with_access(users_of(pool), device_of(properties_of(pool)), changes);
  // Kernels that are queued were launched with the access.
  if (const DeviceSet losers = users_of(pool) & ~users; losers != 0) synchronize_devices(losers);
  set_users_of(pool, users);
  for (const auto& [base, grant] : grants()) {
    if (grant.pool == pool && !grant.freed_by) keep_to(users, base);
  }
}

Task allocation_task(cudaMemAllocNodeParams& parameters) {
  require(parameters.bytesize != 0 && (parameters.accessDescs != nullptr || parameters.accessDescCount == 0));
  const std::span access(parameters.accessDescs, parameters.accessDescCount);
  const unsigned owner = device_of(parameters.poolProps);
  const DeviceSet users = with_access(only_device(owner), owner, access);
  const Pointer base = add_grant({.bytes = parameters.bytesize, .device = owner, .is_of_graph = true});
  keep_to(users, base);
  const HostCall call = this_call();
  const HostCall not_yet{.function = "a graph that has not reached its allocation node", .locate = call.locate};
  Grant& grant = grants().at(base);
  mark_freed(grant, not_yet);
  grant.pool = graph_pool_of(owner);
  free_now(base, not_yet);
  parameters.dptr = address_of(base);
  return {.parameters = task::Allocate{.parameters = parameters, .access = {access.begin(), access.end()}},
          .steps = {work::Discard{base}},
          .call = call};
}

Task free_task(void* address) {
  const auto found = grants().find(pointer_of(address));
  if (found == grants().end() || !found->second.is_of_graph) {
    report_invalid_graph("a graph can free only memory that a graph allocates",
                         "free it outside the capture, or allocate it inside with cudaMallocAsync");
    fail(cudaErrorInvalidValue);
  }
  return {.parameters = task::Free{address}, .steps = {work::Free{pointer_of(address)}}, .call = this_call()};
}

}  // namespace gridlock::sim::cuda
