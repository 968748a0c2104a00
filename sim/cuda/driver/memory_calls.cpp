// Allocating and freeing, and questions about pointers.
#include <fmt/core.h>

#include "sim/cuda/driver/contexts.hpp"
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/process.hpp"

using namespace gridlock::sim::cuda;
using gridlock::sim::Allocation;
using gridlock::sim::MemoryKind;

namespace {

/// The runtime gives a null pointer for no bytes, and the driver an error.
template <class Call>
cudaError_t unless_empty(size_t bytes, const Call& call) {
  return bytes == 0 ? prepare([] { fail(cudaErrorInvalidValue); }) : call();
}

template <class Value>
void put(void* answer, Value value) {
  at(static_cast<Value*>(answer)) = value;
}

/// `allocation` is null for pageable memory, whose attributes are all 0.
void put_pointer_attribute(void* answer, std::uint32_t attribute, CUdeviceptr pointer, const Allocation* allocation) {
  const Allocation nothing{};
  const bool is_known = allocation != nullptr;
  const Allocation& its = is_known ? *allocation : nothing;
  const unsigned type = is_page_locked(its.kind) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return put(answer, is_known ? handle_of(context_on(its.device)) : nullptr);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return put<unsigned>(answer, is_known ? type : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return put<CUdeviceptr>(answer, is_known ? pointer : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return put(answer, address_of(is_host_accessible(its.kind) ? pointer : 0));
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return put<CUdeviceptr>(answer, its.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return put<size_t>(answer, its.bytes);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return put<unsigned>(answer, its.kind == MemoryKind::managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return put<int>(answer, is_known ? static_cast<int>(its.device) : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_MAPPED: return put<bool>(answer, is_known);
    default:
      require(attribute != 0);
      device().refuse(fmt::format("the attribute {} of CUpointer_attribute", attribute));
  }
}

}  // namespace

extern "C" {

CUresult cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return forward(__func__, Needs::context, [&] { return cudaMemGetInfo(free_bytes, total_bytes); });
}

CUresult cuMemAlloc(CUdeviceptr* result, size_t bytes) {
  return forward(__func__, Needs::context,
                 [&] { return unless_empty(bytes, [&] { return cudaMalloc(counterpart_at<void*>(result), bytes); }); });
}

CUresult cuMemAllocPitch(CUdeviceptr* result, size_t* pitch, size_t width, size_t height, unsigned element_bytes) {
  return forward(__func__, Needs::context, [&] {
    const bool is_valid = height != 0 && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    return unless_empty(is_valid ? width : 0,
                        [&] { return cudaMallocPitch(counterpart_at<void*>(result), pitch, width, height); });
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* result, size_t bytes, unsigned flags) {
  return forward(__func__, Needs::context, [&] {
    return unless_empty(bytes, [&] { return cudaMallocManaged(counterpart_at<void*>(result), bytes, flags); });
  });
}

CUresult cuMemFree(CUdeviceptr start) {
  return forward(__func__, Needs::initialisation, [&] { return cudaFree(address_of(start)); });
}

CUresult cuMemAllocHost(void** result, size_t bytes) {
  return forward(__func__, Needs::context, [&] { return cudaMallocHost(result, bytes); });
}

CUresult cuMemHostAlloc(void** result, size_t bytes, unsigned flags) {
  return forward(__func__, Needs::context, [&] { return cudaHostAlloc(result, bytes, flags); });
}

CUresult cuMemFreeHost(void* start) {
  return forward(__func__, Needs::initialisation, [&] { return cudaFreeHost(start); });
}

CUresult cuMemHostRegister(void* start, size_t bytes, unsigned flags) {
  return forward(__func__, Needs::context, [&] { return cudaHostRegister(start, bytes, flags); });
}

CUresult cuMemHostUnregister(void* start) {
  return forward(__func__, Needs::initialisation, [&] { return cudaHostUnregister(start); });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* result, void* address, unsigned flags) {
  return forward(__func__, Needs::context,
                 [&] { return cudaHostGetDevicePointer(counterpart_at<void*>(result), address, flags); });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* address) {
  return forward(__func__, Needs::context, [&] { return cudaHostGetFlags(flags, address); });
}

#if CUDA_VERSION >= 13000
CUresult cuMemAdvise(CUdeviceptr start, size_t bytes, CUmem_advise advice, CUmemLocation location) {
  return forward(__func__, Needs::initialisation, [&] {
    return cudaMemAdvise(address_of(start), bytes, counterpart<cudaMemoryAdvise>(advice),
                         counterpart<cudaMemLocation>(location));
  });
}
#else
CUresult cuMemAdvise(CUdeviceptr start, size_t bytes, CUmem_advise advice, CUdevice ordinal) {
  return forward(__func__, Needs::initialisation, [&] {
    return cudaMemAdvise(address_of(start), bytes, counterpart<cudaMemoryAdvise>(advice), ordinal);
  });
}
#endif

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr pointer) {
  return serve_driver(__func__, Needs::context, [&] {
    const Allocation* const allocation = live_allocation_at(address_of(pointer));
    if (allocation == nullptr) fail(cudaErrorSymbolNotFound);
    if (base != nullptr) *base = allocation->base;
    if (bytes != nullptr) *bytes = allocation->bytes;
  });
}

CUresult cuPointerGetAttribute(void* answer, CUpointer_attribute attribute, CUdeviceptr pointer) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    const Allocation* const allocation = live_allocation_at(address_of(pointer));
    if (allocation == nullptr) fail(cudaErrorInvalidValue);
    require(number_of(attribute) != CU_POINTER_ATTRIBUTE_HOST_POINTER || is_host_accessible(allocation->kind));
    put_pointer_attribute(answer, number_of(attribute), pointer, allocation);
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** answers, CUdeviceptr pointer) {
  return serve_driver(__func__, Needs::initialisation, [&] {
    require(attributes != nullptr && answers != nullptr);
    for (unsigned index = 0; index < count; ++index) {
      put_pointer_attribute(answers[index], number_of(attributes[index]), pointer,
                            live_allocation_at(address_of(pointer)));
    }
  });
}

}  // extern "C"
