// The driver's calls whose meaning depends on which stream is the default. It is compiled twice, as the runtime's is.
#include "sim/cuda/copies.hpp"
#include "sim/cuda/driver/contexts.hpp"
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/driver/launches.hpp"
#include "sim/cuda/driver/transfers.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/streams.hpp"

using namespace gridlock::sim::cuda;

namespace {

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool kIsPerThread = true;
#else
constexpr bool kIsPerThread = false;
#endif

CUstream or_default(CUstream stream) {
  return stream == nullptr && kIsPerThread ? CU_STREAM_PER_THREAD : stream;
}

/// `width` counts elements.
template <class Element>
CUresult set_elements(DriverWord function, CUdeviceptr target, size_t pitch, Element value, size_t width, size_t height,
                      Turn turn) {
  return serve_driver(function, needs_of(turn.stream), [&] {
    require(target % sizeof value == 0 && (height <= 1 || pitch % sizeof value == 0) &&
            width <= SIZE_MAX / sizeof value);
    const size_t bytes = width * sizeof value;
    fill_elements({.start = address_of(target), .pitch = height <= 1 ? bytes : pitch}, value, sizeof value,
                  {bytes, height, 1}, {.stream = or_default(turn.stream), .is_async = turn.is_async});
  });
}

template <class Call>
cudaError_t between_contexts(CUcontext target, CUcontext source, const Call& call) {
  int to = 0;
  int from = 0;
  const cudaError_t error = prepare([&] {
    to = static_cast<int>(context_at(target).device);
    from = static_cast<int>(context_at(source).device);
  });
  return error != cudaSuccess ? error : call(to, from);
}

cudaError_t find_context_of(CUstream stream, CUcontext* context) {
  return prepare([&] {
    const bool is_default = needs_of(stream) == Needs::context;
    at(context) = handle_of(is_default ? *current_context() : context_on(settings_of(stream).device));
  });
}

}  // namespace

extern "C" {

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** separate,
                        void** extra) {
  return forward(__func__, needs_of(stream), [&] {
    KernelArguments arguments;
    if (const cudaError_t error = arguments.read(function, separate, extra)) return error;
    return cudaLaunchKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments.pointers(),
                            shared_bytes, stream);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** separate) {
  return forward(__func__, needs_of(stream), [&] {
    if (const cudaError_t error = KernelArguments().read(function, separate, nullptr)) return error;
    return cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, separate,
                                       shared_bytes, stream);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** separate, void** extra) {
  if (config == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return forward(__func__, needs_of(config->hStream), [&] {
    KernelArguments arguments;
    if (const cudaError_t error = arguments.read(function, separate, extra)) return error;
    const cudaLaunchConfig_t same = runtime_config(*config);
    return cudaLaunchKernelExC(&same, function, arguments.pointers());
  });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return forward(__func__, needs_of(stream), [&] { return cudaLaunchHostFunc(stream, function, data); });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned flags) {
  return forward(__func__, needs_of(stream), [&] {
    return cudaStreamAddCallback(stream, counterpart<cudaStreamCallback_t>(callback), data, flags);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return forward(__func__, needs_of(stream), [&] { return cudaStreamSynchronize(stream); });
}

CUresult cuStreamQuery(CUstream stream) {
  return forward(__func__, needs_of(stream), [&] { return cudaStreamQuery(stream); });
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return forward(__func__, needs_of(stream), [&] { return cudaStreamWaitEvent(stream, event, flags); });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return forward(__func__, needs_of(stream), [&] { return cudaStreamGetFlags(stream, flags); });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return forward(__func__, needs_of(stream), [&] { return cudaStreamGetPriority(stream, priority); });
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) {
  return forward(__func__, needs_of(stream), [&] { return cudaStreamGetId(stream, id); });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return forward(__func__, needs_of(stream), [&] { return find_context_of(stream, context); });
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID name, const CUstreamAttrValue* value) {
  return forward(__func__, needs_of(stream), [&] {
    return cudaStreamSetAttribute(stream, counterpart<cudaStreamAttrID>(name),
                                  counterpart_at<const cudaStreamAttrValue>(value));
  });
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID name, CUstreamAttrValue* value) {
  return forward(__func__, needs_of(stream), [&] {
    return cudaStreamGetAttribute(stream, counterpart<cudaStreamAttrID>(name),
                                  counterpart_at<cudaStreamAttrValue>(value));
  });
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr start, size_t bytes, unsigned flags) {
  return forward(__func__, needs_of(stream),
                 [&] { return cudaStreamAttachMemAsync(stream, address_of(start), bytes, flags); });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  return forward(__func__, needs_of(stream),
                 [&] { return cudaStreamBeginCapture(stream, counterpart<cudaStreamCaptureMode>(mode)); });
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return forward(__func__, needs_of(stream), [&] { return cudaStreamEndCapture(stream, graph); });
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return forward(__func__, needs_of(stream),
                 [&] { return cudaStreamIsCapturing(stream, counterpart_at<cudaStreamCaptureStatus>(status)); });
}

CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] { return cudaGraphLaunch(graph, stream); });
}

CUresult cuGraphUpload(CUgraphExec graph, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] { return cudaGraphUpload(graph, stream); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] { return cudaEventRecord(event, stream); });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return forward(__func__, needs_of(stream), [&] { return cudaEventRecordWithFlags(event, stream, flags); });
}

CUresult cuMemAllocAsync(CUdeviceptr* result, size_t bytes, CUstream stream) {
  return forward(__func__, needs_of(stream),
                 [&] { return cudaMallocAsync(counterpart_at<void*>(result), bytes, stream); });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* result, size_t bytes, CUmemoryPool pool, CUstream stream) {
  return forward(__func__, needs_of(stream),
                 [&] { return cudaMallocFromPoolAsync(counterpart_at<void*>(result), bytes, pool, stream); });
}

CUresult cuMemFreeAsync(CUdeviceptr start, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] { return cudaFreeAsync(address_of(start), stream); });
}

#if CUDA_VERSION >= 13000
CUresult cuMemPrefetchAsync(CUdeviceptr start, size_t bytes, CUmemLocation location, unsigned flags, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] {
    return cudaMemPrefetchAsync(address_of(start), bytes, counterpart<cudaMemLocation>(location), flags, stream);
  });
}
#else
CUresult cuMemPrefetchAsync(CUdeviceptr start, size_t bytes, CUdevice device, CUstream stream) {
  return forward(__func__, needs_of(stream),
                 [&] { return cudaMemPrefetchAsync(address_of(start), bytes, device, stream); });
}
#endif

CUresult cuMemcpy(CUdeviceptr target, CUdeviceptr source, size_t bytes) {
  return forward(__func__, Needs::context,
                 [&] { return cudaMemcpy(address_of(target), address_of(source), bytes, cudaMemcpyDefault); });
}

CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] {
    return cudaMemcpyAsync(address_of(target), address_of(source), bytes, cudaMemcpyDefault, stream);
  });
}

CUresult cuMemcpyHtoD(CUdeviceptr target, const void* source, size_t bytes) {
  return forward(__func__, Needs::context,
                 [&] { return cudaMemcpy(address_of(target), source, bytes, cudaMemcpyHostToDevice); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void* source, size_t bytes, CUstream stream) {
  return forward(__func__, needs_of(stream),
                 [&] { return cudaMemcpyAsync(address_of(target), source, bytes, cudaMemcpyHostToDevice, stream); });
}

CUresult cuMemcpyDtoH(void* target, CUdeviceptr source, size_t bytes) {
  return forward(__func__, Needs::context,
                 [&] { return cudaMemcpy(target, address_of(source), bytes, cudaMemcpyDeviceToHost); });
}

CUresult cuMemcpyDtoHAsync(void* target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return forward(__func__, needs_of(stream),
                 [&] { return cudaMemcpyAsync(target, address_of(source), bytes, cudaMemcpyDeviceToHost, stream); });
}

CUresult cuMemcpyDtoD(CUdeviceptr target, CUdeviceptr source, size_t bytes) {
  return forward(__func__, Needs::context,
                 [&] { return cudaMemcpy(address_of(target), address_of(source), bytes, cudaMemcpyDeviceToDevice); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] {
    return cudaMemcpyAsync(address_of(target), address_of(source), bytes, cudaMemcpyDeviceToDevice, stream);
  });
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) {
  return forward(__func__, Needs::context, [&] { return with_runtime_copy(copy, cudaMemcpy3D); });
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] {
    return with_runtime_copy(copy, [&](const cudaMemcpy3DParms* same) { return cudaMemcpy3DAsync(same, stream); });
  });
}

CUresult cuMemcpy3D(const CUDA_MEMCPY3D* copy) {
  return forward(__func__, Needs::context, [&] { return with_runtime_copy(copy, cudaMemcpy3D); });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] {
    return with_runtime_copy(copy, [&](const cudaMemcpy3DParms* same) { return cudaMemcpy3DAsync(same, stream); });
  });
}

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) {
  return forward(__func__, Needs::context, [&] { return with_runtime_copy(copy, cudaMemcpy3D); });
}

CUresult cuMemcpyPeer(CUdeviceptr target, CUcontext target_context, CUdeviceptr source, CUcontext source_context,
                      size_t bytes) {
  return forward(__func__, Needs::context, [&] {
    return between_contexts(target_context, source_context, [&](int to, int from) {
      return cudaMemcpyPeer(address_of(target), to, address_of(source), from, bytes);
    });
  });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr target, CUcontext target_context, CUdeviceptr source, CUcontext source_context,
                           size_t bytes, CUstream stream) {
  return forward(__func__, needs_of(stream), [&] {
    return between_contexts(target_context, source_context, [&](int to, int from) {
      return cudaMemcpyPeerAsync(address_of(target), to, address_of(source), from, bytes, or_default(stream));
    });
  });
}

CUresult cuMemsetD8(CUdeviceptr target, unsigned char value, size_t count) {
  return set_elements(__func__, target, 0, value, count, 1, {});
}

CUresult cuMemsetD2D8(CUdeviceptr target, size_t pitch, unsigned char value, size_t width, size_t height) {
  return set_elements(__func__, target, pitch, value, width, height, {});
}

CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t count, CUstream stream) {
  return set_elements(__func__, target, 0, value, count, 1, {.stream = stream, .is_async = true});
}

CUresult cuMemsetD2D8Async(CUdeviceptr target, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
  return set_elements(__func__, target, pitch, value, width, height, {.stream = stream, .is_async = true});
}

CUresult cuMemsetD16(CUdeviceptr target, unsigned short value, size_t count) {
  return set_elements(__func__, target, 0, value, count, 1, {});
}

CUresult cuMemsetD2D16(CUdeviceptr target, size_t pitch, unsigned short value, size_t width, size_t height) {
  return set_elements(__func__, target, pitch, value, width, height, {});
}

CUresult cuMemsetD16Async(CUdeviceptr target, unsigned short value, size_t count, CUstream stream) {
  return set_elements(__func__, target, 0, value, count, 1, {.stream = stream, .is_async = true});
}

CUresult cuMemsetD2D16Async(CUdeviceptr target, size_t pitch, unsigned short value, size_t width, size_t height,
                            CUstream stream) {
  return set_elements(__func__, target, pitch, value, width, height, {.stream = stream, .is_async = true});
}

CUresult cuMemsetD32(CUdeviceptr target, unsigned value, size_t count) {
  return set_elements(__func__, target, 0, value, count, 1, {});
}

CUresult cuMemsetD2D32(CUdeviceptr target, size_t pitch, unsigned value, size_t width, size_t height) {
  return set_elements(__func__, target, pitch, value, width, height, {});
}

CUresult cuMemsetD32Async(CUdeviceptr target, unsigned value, size_t count, CUstream stream) {
  return set_elements(__func__, target, 0, value, count, 1, {.stream = stream, .is_async = true});
}

CUresult cuMemsetD2D32Async(CUdeviceptr target, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return set_elements(__func__, target, pitch, value, width, height, {.stream = stream, .is_async = true});
}

}  // extern "C"
