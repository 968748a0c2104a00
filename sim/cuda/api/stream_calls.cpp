// The calls whose meaning depends on which stream is the default. This file is compiled a second time with
// CUDA_API_PER_THREAD_DEFAULT_STREAM, under which the header gives each function its _ptsz or _ptds name.
#include <cuda_runtime_api.h>

#include <vector>

#include "sim/cuda/api/revisions.hpp"
#include "sim/cuda/batches.hpp"
#include "sim/cuda/call_site.hpp"
#include "sim/cuda/copies.hpp"
#include "sim/cuda/events.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/graph/executable.hpp"
#include "sim/cuda/graph/node_tasks.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/launch.hpp"
#include "sim/cuda/managed_hints.hpp"
#include "sim/cuda/memory.hpp"
#include "sim/cuda/ordered_memory.hpp"
#include "sim/cuda/pools.hpp"
#include "sim/cuda/serve.hpp"
#include "sim/cuda/streams.hpp"

using namespace gridlock::sim::cuda;

namespace {

cudaStream_t named(cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (stream == nullptr) return cudaStreamPerThread;
#endif
  return stream;
}

Turn synchronous() {
  return {.stream = named(nullptr)};
}

Turn async_in(cudaStream_t stream) {
  return {.stream = named(stream), .is_async = true};
}

template <class Value>
void tell_if_asked(Value* answer, Value value) {
  if (answer != nullptr) *answer = value;
}

/// An H100 does not answer most questions about a stream that is capturing.
const StreamSettings& settings_asked_of(cudaStream_t stream) {
  require_outside_capture(named(stream));
  return settings_of(named(stream));
}

void require_attribute_of_streams(cudaStreamAttrID id) {
  require(id == cudaStreamAttributeAccessPolicyWindow || id == cudaStreamAttributeSynchronizationPolicy ||
          id == cudaStreamAttributePriority || id == cudaStreamAttributeMemSyncDomain ||
          id == cudaStreamAttributeMemSyncDomainMap);
}

}  // namespace

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return serve(__func__, [&] { launch_kernel(kernel, {grid, block, shared_bytes, named(stream)}, arguments); });
}

extern "C" cudaError_t __CUDART_API_PTSZ(__cudaLaunchKernel)(cudaKernel_t kernel, dim3 grid, dim3 block,
                                                             void** arguments, size_t shared_bytes,
                                                             cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  const LaunchShape shape{grid, block, shared_bytes, named(stream), /*cooperative=*/true};
  return serve(__func__, [&] { launch_kernel(kernel, shape, arguments); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  return serve(__func__, [&] {
    LaunchShape shape = shape_of(at(config));
    shape.stream = named(shape.stream);
    launch_kernel(kernel, shape, arguments);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return serve(__func__, [&] { submit_task(named(stream), host_task({function, data})); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return serve(__func__, [&] {
    require(callback != nullptr && flags == 0);
    require_outside_capture(named(stream));
    queue(named(stream), host_function([=] { callback(stream, cudaSuccess, data); }), this_call());
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return serve(__func__, [&] {
    synchronize_stream(named(stream));
    trim_pools_to_their_thresholds();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return serve(__func__, [&] { require(is_stream_done(named(stream)), cudaErrorNotReady); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return serve(__func__, [&] { queue_wait_for_event(named(stream), event, flags); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return serve(__func__, [&] { record_event(event, named(stream)); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return serve(__func__, [&] { record_event(event, named(stream), flags); });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return serve(__func__, [&] { at(flags) = settings_asked_of(stream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return serve(__func__, [&] {
    require_no_implicit_capture(named(stream));
    at(priority) = launch_attribute(settings_of(named(stream)).launches, cudaStreamAttributePriority).priority;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return serve(__func__, [&] { at(id) = settings_asked_of(stream).id; });
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* ordinal) {
  return serve(__func__, [&] { at(ordinal) = static_cast<int>(settings_asked_of(stream).device); });
}
#endif

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id, cudaStreamAttrValue* value) {
  return serve(__func__, [&] {
    require_attribute_of_streams(id);
    at(value) = launch_attribute(settings_of(named(stream)).launches, id);
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue* value) {
  return serve(__func__, [&] {
    require_attribute_of_streams(id);
    set_launch_attribute(settings_of(named(stream)).launches, id, at(value));
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t target, cudaStream_t source) {
  return serve(__func__, [&] { settings_of(named(target)).launches = settings_of(named(source)).launches; });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return serve(__func__, [&] { begin_capture(named(stream), mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* edges, size_t count, cudaStreamCaptureMode mode) {
  return serve(__func__, [&] {
    require(graph != nullptr);
    begin_capture(named(stream), mode, graph, dependencies_from(after, edges, count));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return serve(__func__, [&] {
    tell_if_asked(graph, cudaGraph_t{});
    tell_if_asked(graph, end_capture(named(stream)));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return serve(__func__, [&] { at(status) = capture_info_of(named(stream)).status; });
}

cudaError_t GRIDLOCK_REVISED(cudaStreamGetCaptureInfo, _v3)(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                                            unsigned long long* id, cudaGraph_t* graph,
                                                            const cudaGraphNode_t** nodes,
                                                            const cudaGraphEdgeData** edges, size_t* count) {
  return serve(__func__, [&] {
    const CaptureInfo info = capture_info_of(named(stream));
    at(status) = info.status;
    if (info.status != cudaStreamCaptureStatusActive) return;
    tell_if_asked<unsigned long long>(id, info.id);
    tell_if_asked(graph, info.graph);
    tell_if_asked(nodes, info.nodes.data());
    tell_if_asked(edges, info.edges);
    tell_if_asked(count, info.nodes.size());
  });
}

cudaError_t GRIDLOCK_REVISED(cudaStreamUpdateCaptureDependencies, _v2)(cudaStream_t stream, cudaGraphNode_t* nodes,
                                                                       const cudaGraphEdgeData* edges, size_t count,
                                                                       unsigned flags) {
  return serve(__func__, [&] {
    require(flags <= cudaStreamSetCaptureDependencies);
    update_capture_dependencies(named(stream), dependencies_from(nodes, edges, count),
                                flags == cudaStreamSetCaptureDependencies);
  });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return serve(__func__, [&] {
    const unsigned long long upload = at(parameters).flags & cudaGraphInstantiateFlagUpload;
    parameters->errNode_out = nullptr;
    at(executable) = instantiate(graph, parameters->flags - upload, parameters->result_out);
    if (upload != 0) upload_graph(*executable, named(parameters->uploadStream));
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return serve(__func__, [&] { upload_graph(executable, named(stream)); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return serve(__func__, [&] { launch_graph(executable, named(stream)); });
}

cudaError_t cudaMallocAsync(void** result, size_t bytes, cudaStream_t stream) {
  return serve(__func__, [&] {
    allocate_in_stream(result, bytes, current_pool_of(settings_of(named(stream)).device), named(stream));
  });
}

cudaError_t cudaMallocFromPoolAsync(void** result, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return serve(__func__, [&] { allocate_in_stream(result, bytes, pool, named(stream)); });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return serve(__func__, [&] { free_in_stream(address, named(stream)); });
}

cudaError_t GRIDLOCK_REVISED(cudaMemPrefetchAsync, _v2)(const void* start, size_t bytes, cudaMemLocation location,
                                                        unsigned /*flags*/, cudaStream_t stream) {
  return serve(__func__, [&] { prefetch(start, bytes, location, named(stream)); });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* start, size_t bytes, unsigned /*flags*/) {
  return serve(__func__, [&] {
    require_managed(start, bytes);
    queue_hint(named(stream));
  });
}

cudaError_t cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind kind) {
  return serve(__func__, [&] { copy(target, source, bytes, kind, synchronous()); });
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return serve(__func__, [&] { copy(target, source, bytes, kind, async_in(stream)); });
}

cudaError_t cudaMemcpy2D(void* target, size_t target_pitch, const void* source, size_t source_pitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return serve(__func__,
               [&] { copy_2d({target, target_pitch}, {source, source_pitch}, width, height, kind, synchronous()); });
}

cudaError_t cudaMemcpy2DAsync(void* target, size_t target_pitch, const void* source, size_t source_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return serve(__func__,
               [&] { copy_2d({target, target_pitch}, {source, source_pitch}, width, height, kind, async_in(stream)); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* parameters) {
  return serve(__func__, [&] { copy_3d(at(parameters), synchronous()); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* parameters, cudaStream_t stream) {
  return serve(__func__, [&] { copy_3d(at(parameters), async_in(stream)); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* parameters) {
  return serve(__func__, [&] { copy_to_peer(at(parameters), synchronous()); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* parameters, cudaStream_t stream) {
  return serve(__func__, [&] { copy_to_peer(at(parameters), async_in(stream)); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return serve(__func__, [&] { copy_to_symbol({symbol, offset, bytes}, source, kind, synchronous()); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* source, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return serve(__func__, [&] { copy_to_symbol({symbol, offset, bytes}, source, kind, async_in(stream)); });
}

cudaError_t cudaMemcpyFromSymbol(void* target, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return serve(__func__, [&] { copy_from_symbol(target, {symbol, offset, bytes}, kind, synchronous()); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* target, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return serve(__func__, [&] { copy_from_symbol(target, {symbol, offset, bytes}, kind, async_in(stream)); });
}

cudaError_t cudaMemset(void* target, int value, size_t bytes) {
  return serve(__func__, [&] { fill({target, bytes}, value, {bytes, 1, 1}, synchronous()); });
}

cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t stream) {
  return serve(__func__, [&] { fill({target, bytes}, value, {bytes, 1, 1}, async_in(stream)); });
}

cudaError_t cudaMemset2D(void* target, size_t pitch, int value, size_t width, size_t height) {
  return serve(__func__, [&] { fill({target, pitch}, value, {width, height, 1}, synchronous()); });
}

cudaError_t cudaMemset2DAsync(void* target, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return serve(__func__, [&] { fill({target, pitch}, value, {width, height, 1}, async_in(stream)); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr target, int value, cudaExtent extent) {
  return serve(__func__, [&] { fill(place_of(target), value, extent, synchronous()); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr target, int value, cudaExtent extent, cudaStream_t stream) {
  return serve(__func__, [&] { fill(place_of(target), value, extent, async_in(stream)); });
}

#if CUDART_VERSION >= 13000

cudaError_t cudaMemcpyBatchAsync(void* const* targets, const void* const* sources, const size_t* sizes, size_t count,
                                 cudaMemcpyAttributes* attributes, size_t* firsts, size_t attribute_count,
                                 cudaStream_t stream) {
  return serve(__func__, [&] {
    copy_batch(batch_of(targets, sources, sizes, for_each_of(count, attributes, firsts, attribute_count)),
               named(stream));
  });
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies, unsigned long long flags,
                                   cudaStream_t stream) {
  return serve(__func__, [&] {
    require(flags == 0);
    copy_batch(batch_of({&at(copies), count}), named(stream));
  });
}

cudaError_t cudaMemPrefetchBatchAsync(void** starts, size_t* sizes, size_t count, cudaMemLocation* locations,
                                      size_t* firsts, size_t location_count, unsigned long long flags,
                                      cudaStream_t stream) {
  return serve(__func__, [&] {
    require(starts != nullptr && sizes != nullptr && flags == 0 && !settings_of(named(stream)).is_legacy);
    const std::vector<cudaMemLocation> targets = for_each_of(count, locations, firsts, location_count);
    for (size_t index = 0; index < count; ++index) {
      prefetch(starts[index], sizes[index], targets[index], named(stream));
    }
  });
}

cudaError_t cudaMemDiscardBatchAsync(void** starts, size_t* sizes, size_t count, unsigned long long flags,
                                     cudaStream_t stream) {
  return serve(__func__, [&] {
    require(starts != nullptr && sizes != nullptr && count != 0 && flags == 0 && !settings_of(named(stream)).is_legacy);
    for (size_t index = 0; index < count; ++index) {
      discard_contents(starts[index], sizes[index], named(stream));
    }
  });
}

cudaError_t cudaMemDiscardAndPrefetchBatchAsync(void** starts, size_t* sizes, size_t count, cudaMemLocation* locations,
                                                size_t* firsts, size_t location_count, unsigned long long flags,
                                                cudaStream_t stream) {
  const cudaError_t error = cudaMemDiscardBatchAsync(starts, sizes, count, flags, stream);
  return error != cudaSuccess
             ? error
             : cudaMemPrefetchBatchAsync(starts, sizes, count, locations, firsts, location_count, flags, stream);
}

#else

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** nodes, size_t* count) {
  return cudaStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, nullptr, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* nodes, size_t count,
                                                unsigned flags) {
  return cudaStreamUpdateCaptureDependencies_v2(stream, nodes, nullptr, count, flags);
}

cudaError_t cudaMemPrefetchAsync(const void* start, size_t bytes, int ordinal, cudaStream_t stream) {
  return cudaMemPrefetchAsync_v2(start, bytes, location_of(ordinal), 0, stream);
}

#endif
