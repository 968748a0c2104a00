// Memory pools, and the figures of the memory that graphs allocate.
#include <cuda_runtime_api.h>
#include <span>

#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/ordered_memory.hpp"
#include "sim/cuda/pools.hpp"
#include "sim/cuda/serve.hpp"

using namespace gridlock::sim::cuda;

namespace {

/// Memory counts as used by graphs until it is trimmed.
cudaMemPoolAttr pool_attribute_for(cudaGraphMemAttributeType attribute) {
  switch (attribute) {
    case cudaGraphMemAttrUsedMemCurrent:
    case cudaGraphMemAttrReservedMemCurrent: return cudaMemPoolAttrReservedMemCurrent;
    case cudaGraphMemAttrUsedMemHigh:
    case cudaGraphMemAttrReservedMemHigh: return cudaMemPoolAttrReservedMemHigh;
    default: fail(cudaErrorInvalidValue);
  }
}

#if CUDART_VERSION >= 13000
unsigned device_for_pools(const cudaMemLocation* location, cudaMemAllocationType type) {
  cudaMemPoolProps properties{};
  properties.allocType = type;
  properties.location = at(location);
  return device_of(properties);
}
#endif

}  // namespace

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return serve(__func__, [&] {
    require_safe_beside_captures();
    at(pool) = create_pool(at(properties));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return serve(__func__, [&] { destroy_pool(pool); });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return serve(__func__, [&] { at(pool) = default_pool_of(checked_device(ordinal)); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
  return serve(__func__, [&] { at(pool) = current_pool_of(checked_device(ordinal)); });
}

cudaError_t cudaDeviceSetMemPool(int ordinal, cudaMemPool_t pool) {
  return serve(__func__, [&] { set_current_pool(checked_device(ordinal), pool); });
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemGetDefaultMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return serve(__func__, [&] { at(pool) = default_pool_of(device_for_pools(location, type)); });
}

cudaError_t cudaMemGetMemPool(cudaMemPool_t* pool, cudaMemLocation* location, cudaMemAllocationType type) {
  return serve(__func__, [&] { at(pool) = current_pool_of(device_for_pools(location, type)); });
}

cudaError_t cudaMemSetMemPool(cudaMemLocation* location, cudaMemAllocationType type, cudaMemPool_t pool) {
  return serve(__func__, [&] { set_current_pool(device_for_pools(location, type), pool); });
}
#endif

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return serve(__func__, [&] { get_pool_attribute(pool, attribute, value); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return serve(__func__, [&] { set_pool_attribute(pool, attribute, value); });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t bytes_to_keep) {
  return serve(__func__, [&] { trim_pool(pool, bytes_to_keep); });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* changes, size_t count) {
  return serve(__func__, [&] { set_pool_access(pool, {&at(changes), count}); });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool, cudaMemLocation* location) {
  return serve(__func__, [&] {
    const bool may_use =
        at(location).type == cudaMemLocationTypeDevice && holds_device(users_of(pool), checked_device(location->id));
    at(flags) = may_use ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute, void* value) {
  return serve(__func__, [&] {
    get_pool_attribute(graph_pool_of(checked_device(ordinal)), pool_attribute_for(attribute), value);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute, void* value) {
  return serve(__func__, [&] {
    set_pool_attribute(graph_pool_of(checked_device(ordinal)), pool_attribute_for(attribute), value);
  });
}

cudaError_t cudaDeviceGraphMemTrim(int ordinal) {
  return serve(__func__, [&] { trim_pool(graph_pool_of(checked_device(ordinal)), 0); });
}
