// Making and destroying streams, events and pools, and the calls on them that name no stream.
#include "sim/cuda/driver/front.hpp"

using namespace gridlock::sim::cuda;

// Programs that load the driver by hand may ask for either revision.
#undef cuEventElapsedTime

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return forward(__func__, Needs::context, [&] { return cudaStreamCreateWithFlags(stream, flags); });
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return forward(__func__, Needs::context, [&] { return cudaStreamCreateWithPriority(stream, flags, priority); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return forward(__func__, Needs::initialisation, [&] { return cudaStreamDestroy(stream); });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaThreadExchangeStreamCaptureMode(counterpart_at<cudaStreamCaptureMode>(mode)); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return forward(__func__, Needs::context, [&] { return cudaEventCreateWithFlags(event, flags); });
}

CUresult cuEventDestroy(CUevent event) {
  return forward(__func__, Needs::initialisation, [&] { return cudaEventDestroy(event); });
}

CUresult cuEventQuery(CUevent event) {
  return forward(__func__, Needs::initialisation, [&] { return cudaEventQuery(event); });
}

CUresult cuEventSynchronize(CUevent event) {
  return forward(__func__, Needs::initialisation, [&] { return cudaEventSynchronize(event); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return forward(__func__, Needs::initialisation, [&] { return cudaEventElapsedTime(milliseconds, start, end); });
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return forward(__func__, Needs::initialisation, [&] { return cudaEventElapsedTime(milliseconds, start, end); });
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] { return cudaDeviceGetDefaultMemPool(pool, device); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return forward(__func__, Needs::initialisation, [&] { return cudaDeviceGetMemPool(pool, device); });
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool) {
  return forward(__func__, Needs::initialisation, [&] { return cudaDeviceSetMemPool(device, pool); });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaMemPoolCreate(pool, counterpart_at<const cudaMemPoolProps>(properties)); });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return forward(__func__, Needs::initialisation, [&] { return cudaMemPoolDestroy(pool); });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes) {
  return forward(__func__, Needs::initialisation, [&] { return cudaMemPoolTrimTo(pool, bytes); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaMemPoolSetAttribute(pool, counterpart<cudaMemPoolAttr>(attribute), value); });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void* value) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaMemPoolGetAttribute(pool, counterpart<cudaMemPoolAttr>(attribute), value); });
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* access, size_t count) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaMemPoolSetAccess(pool, counterpart_at<const cudaMemAccessDesc>(access), count); });
}

}  // extern "C"
