// Allocating and freeing, and questions about pointers and symbols.
#include <cuda_runtime_api.h>

#include "sim/cuda/api/revisions.hpp"
#include "sim/cuda/copies.hpp"
#include "sim/cuda/managed_hints.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/peers.hpp"
#include "sim/cuda/properties.hpp"
#include "sim/cuda/registry.hpp"
#include "sim/cuda/serve.hpp"

using namespace gridlock::sim::cuda;
using gridlock::sim::Allocation;
using gridlock::sim::MemoryKind;

namespace {

cudaPitchedPtr allocate_pitched(cudaExtent extent) {
  const size_t pitch = (extent.width + kPitchAlignment - 1) / kPitchAlignment * kPitchAlignment;
  size_t bytes = 0;
  require(pitch >= extent.width && !__builtin_mul_overflow(pitch, extent.height, &bytes) &&
              !__builtin_mul_overflow(bytes, extent.depth, &bytes),
          cudaErrorMemoryAllocation);
  cudaPitchedPtr memory{.ptr = nullptr, .pitch = pitch, .xsize = extent.width, .ysize = extent.height};
  allocate(&memory.ptr, MemoryKind::device, bytes);
  return memory;
}

const Allocation& host_allocation_at(const void* address) {
  const Allocation* const allocation = live_allocation_at(address);
  if (allocation == nullptr || !is_host_accessible(allocation->kind)) fail(cudaErrorInvalidValue);
  return *allocation;
}

cudaPointerAttributes attributes_of_pointer(void* address) {
  cudaPointerAttributes attributes{};
  const Allocation* const allocation = live_allocation_at(address);
  if (allocation == nullptr) {
    attributes.device = cudaInvalidDeviceId;
    attributes.hostPointer = address;
    return attributes;
  }
  attributes.type = cudaMemoryTypeDevice;
  attributes.device = static_cast<int>(allocation->device);
  attributes.devicePointer = address;
  if (is_host_accessible(allocation->kind)) {
    attributes.type = is_page_locked(allocation->kind) ? cudaMemoryTypeHost : cudaMemoryTypeManaged;
    attributes.hostPointer = address;
  }
  return attributes;
}

cudaMemcpy3DPeerParms peer_copy(void* target, int target_device, const void* source, int source_device, size_t bytes) {
  const cudaMemcpy3DParms linear = linear_copy(target, source, bytes, cudaMemcpyDeviceToDevice);
  cudaMemcpy3DPeerParms parameters{};
  parameters.srcPtr = linear.srcPtr;
  parameters.srcDevice = source_device;
  parameters.dstPtr = linear.dstPtr;
  parameters.dstDevice = target_device;
  parameters.extent = linear.extent;
  return parameters;
}

}  // namespace

cudaError_t cudaMalloc(void** result, size_t bytes) {
  return serve(__func__, [&] { allocate(result, MemoryKind::device, bytes); });
}

cudaError_t cudaMallocPitch(void** result, size_t* pitch, size_t width, size_t height) {
  return serve(__func__, [&] {
    require(result != nullptr && pitch != nullptr);
    const cudaPitchedPtr memory = allocate_pitched({width, height, 1});
    *result = memory.ptr;
    *pitch = memory.pitch;
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* result, cudaExtent extent) {
  return serve(__func__, [&] { at(result) = allocate_pitched(extent); });
}

cudaError_t cudaMallocManaged(void** result, size_t bytes, unsigned flags) {
  return serve(__func__, [&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate(result, MemoryKind::managed, bytes);
  });
}

cudaError_t cudaMallocHost(void** result, size_t bytes) {
  return serve(__func__, [&] { allocate(result, MemoryKind::pinned, bytes); });
}

cudaError_t cudaHostAlloc(void** result, size_t bytes, unsigned flags) {
  return serve(__func__, [&] {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    allocate(result, MemoryKind::pinned, bytes, flags);
  });
}

cudaError_t cudaFree(void* address) {
  return serve(__func__, [&] { free_device_memory(address); });
}

cudaError_t cudaFreeHost(void* address) {
  return serve(__func__, [&] { free_pinned_memory(address); });
}

cudaError_t cudaHostRegister(void* address, size_t bytes, unsigned flags) {
  return serve(__func__, [&] { register_host_memory(address, bytes, flags); });
}

cudaError_t cudaHostUnregister(void* address) {
  return serve(__func__, [&] { unregister_host_memory(address); });
}

cudaError_t cudaHostGetDevicePointer(void** result, void* address, unsigned flags) {
  return serve(__func__, [&] {
    host_allocation_at(address);
    require(flags == 0);
    at(result) = address;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* address) {
  return serve(__func__, [&] {
    const Allocation& allocation = host_allocation_at(address);
    require(is_page_locked(allocation.kind));
    at(flags) = host_flags_of(allocation);
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return serve(__func__, [&] {
    if (free_bytes != nullptr) *free_bytes = free_device_bytes();
    if (total_bytes != nullptr) *total_bytes = device_memory_bytes();
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return serve(__func__, [&] { at(attributes) = attributes_of_pointer(const_cast<void*>(address)); });
}

cudaError_t GRIDLOCK_REVISED(cudaMemAdvise, _v2)(const void* start, size_t bytes, cudaMemoryAdvise advice,
                                                 cudaMemLocation location) {
  return serve(__func__, [&] { advise(start, bytes, advice, location); });
}

#if CUDART_VERSION < 13000
cudaError_t cudaMemAdvise(const void* start, size_t bytes, cudaMemoryAdvise advice, int ordinal) {
  return cudaMemAdvise_v2(start, bytes, advice, location_of(ordinal));
}
#endif

cudaError_t cudaMemRangeGetAttribute(void* answer, size_t answer_bytes, cudaMemRangeAttribute attribute,
                                     const void* start, size_t bytes) {
  return serve(__func__, [&] { get_range_attribute(answer, answer_bytes, attribute, start, bytes); });
}

cudaError_t cudaMemRangeGetAttributes(void** answers, size_t* answer_sizes, cudaMemRangeAttribute* attributes,
                                      size_t count, const void* start, size_t bytes) {
  return serve(__func__, [&] {
    require(answers != nullptr && answer_sizes != nullptr && attributes != nullptr);
    for (size_t index = 0; index < count; ++index) {
      get_range_attribute(answers[index], answer_sizes[index], attributes[index], start, bytes);
    }
  });
}

cudaError_t cudaGetSymbolAddress(void** result, const void* symbol) {
  return serve(__func__, [&] {
    const auto base = symbol_at(symbol).base;
    if (known_allocation_at(base)->kind != MemoryKind::managed) keep_to_peers(base);
    at(result) = address_of(base);
  });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return serve(__func__, [&] { at(bytes) = symbol_at(symbol).bytes; });
}

// The header has no per-thread form of these two.

cudaError_t cudaMemcpyPeer(void* target, int target_device, const void* source, int source_device, size_t bytes) {
  return serve(__func__, [&] { copy_to_peer(peer_copy(target, target_device, source, source_device, bytes), {}); });
}

cudaError_t cudaMemcpyPeerAsync(void* target, int target_device, const void* source, int source_device, size_t bytes,
                                cudaStream_t stream) {
  return serve(__func__, [&] {
    copy_to_peer(peer_copy(target, target_device, source, source_device, bytes), {.stream = stream, .is_async = true});
  });
}
