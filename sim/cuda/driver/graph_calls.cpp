// Graphs. Their handles are the runtime's.
#include "sim/cuda/driver/front.hpp"
#include "sim/cuda/driver/launches.hpp"
#include "sim/cuda/driver/transfers.hpp"

using namespace gridlock::sim::cuda;

namespace {

template <class Call>
cudaError_t with_kernel_node(const CUDA_KERNEL_NODE_PARAMS* node, const Call& call) {
  if (node == nullptr) return cudaErrorInvalidValue;
  void* const function = node->func != nullptr ? static_cast<void*>(node->func) : node->kern;
  KernelArguments arguments;
  if (const cudaError_t error = arguments.read(function, node->kernelParams, node->extra)) return error;
  const cudaKernelNodeParams same{.func = function,
                                  .gridDim = {node->gridDimX, node->gridDimY, node->gridDimZ},
                                  .blockDim = {node->blockDimX, node->blockDimY, node->blockDimZ},
                                  .sharedMemBytes = node->sharedMemBytes,
                                  .kernelParams = arguments.pointers(),
                                  .extra = nullptr};
  return call(&same);
}

}  // namespace

extern "C" {

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return forward(__func__, Needs::initialisation, [&] { return cudaGraphCreate(graph, flags); });
}

CUresult cuGraphClone(CUgraph* clone, CUgraph graph) {
  return forward(__func__, Needs::initialisation, [&] { return cudaGraphClone(clone, graph); });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return forward(__func__, Needs::initialisation, [&] { return cudaGraphDestroy(graph); });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return forward(__func__, Needs::initialisation, [&] { return cudaGraphGetNodes(graph, nodes, count); });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaGraphNodeGetType(node, counterpart_at<cudaGraphNodeType>(type)); });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* launch) {
  return forward(__func__, Needs::initialisation, [&] {
    return with_kernel_node(launch,
                            [&](const auto* same) { return cudaGraphAddKernelNode(node, graph, after, count, same); });
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext /*context*/) {
  return forward(__func__, Needs::initialisation, [&] {
    return with_runtime_copy(
        copy, [&](const cudaMemcpy3DParms* same) { return cudaGraphAddMemcpyNode(node, graph, after, count, same); });
  });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext /*context*/) {
  return forward(__func__, Needs::initialisation, [&] {
    return cudaGraphAddMemsetNode(node, graph, after, count, counterpart_at<const cudaMemsetParams>(fill));
  });
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                            const CUDA_HOST_NODE_PARAMS* call) {
  return forward(__func__, Needs::initialisation, [&] {
    return cudaGraphAddHostNode(node, graph, after, count, counterpart_at<const cudaHostNodeParams>(call));
  });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  return forward(__func__, Needs::initialisation, [&] { return cudaGraphAddEmptyNode(node, graph, after, count); });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaGraphAddChildGraphNode(node, graph, after, count, child); });
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                   CUevent event) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaGraphAddEventRecordNode(node, graph, after, count, event); });
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 CUevent event) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaGraphAddEventWaitNode(node, graph, after, count, event); });
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return forward(__func__, Needs::initialisation, [&] {
    return with_kernel_node(launch, [&](const auto* same) { return cudaGraphKernelNodeSetParams(node, same); });
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* launch) {
  return forward(__func__, Needs::initialisation, [&] {
    return with_kernel_node(launch,
                            [&](const auto* same) { return cudaGraphExecKernelNodeSetParams(executable, node, same); });
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return forward(__func__, Needs::initialisation,
                 [&] { return cudaGraphInstantiateWithFlags(executable, graph, flags); });
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* result) {
  return forward(__func__, Needs::initialisation, [&] {
    return cudaGraphExecUpdate(executable, graph, counterpart_at<cudaGraphExecUpdateResultInfo>(result));
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return forward(__func__, Needs::initialisation, [&] { return cudaGraphExecDestroy(executable); });
}

#if CUDA_VERSION >= 13000
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                const CUgraphEdgeData* edges, size_t count) {
  return forward(__func__, Needs::initialisation, [&] {
    return cudaGraphAddDependencies(graph, from, to, counterpart_at<const cudaGraphEdgeData>(edges), count);
  });
}
#else
CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  return forward(__func__, Needs::initialisation, [&] { return cudaGraphAddDependencies(graph, from, to, count); });
}
#endif

}  // extern "C"
