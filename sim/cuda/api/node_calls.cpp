// Each type of node: adding one, asking for its parameters, and setting them in a graph or in an executable.
#include <cuda_runtime_api.h>
#include <utility>

#include "sim/cuda/api/revisions.hpp"
#include "sim/cuda/call_site.hpp"
#include "sim/cuda/copies.hpp"
#include "sim/cuda/events.hpp"
#include "sim/cuda/graph/executable.hpp"
#include "sim/cuda/graph/node_tasks.hpp"
#include "sim/cuda/graph/update.hpp"
#include "sim/cuda/ordered_memory.hpp"
#include "sim/cuda/serve.hpp"

using namespace gridlock::sim::cuda;

namespace {

cudaGraphNode_t add_plain(cudaGraph_t graph, const cudaGraphNode_t* after, size_t count, Task task) {
  return add_node(graph, dependencies_from(after, nullptr, count), std::move(task));
}

}  // namespace

cudaError_t GRIDLOCK_REVISED(cudaGraphAddNode, _v2)(cudaGraphNode_t* node, cudaGraph_t graph,
                                                    const cudaGraphNode_t* after, const cudaGraphEdgeData* edges,
                                                    size_t count, cudaGraphNodeParams* parameters) {
  return serve(__func__,
               [&] { at(node) = add_node(graph, dependencies_from(after, edges, count), any_task(at(parameters))); });
}

#if CUDART_VERSION < 13000
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                             cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode_v2(node, graph, after, nullptr, count, parameters);
}
#endif

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  return serve(__func__, [&] { set_task(node_at(node), any_task(at(parameters), &node_at(node))); });
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  return serve(__func__, [&] { update_node(executable, node, any_task(at(parameters), &node_in(executable, node))); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                  size_t count) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, {.call = this_call()}); });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, kernel_task(at(parameters))); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  return serve(__func__, [&] { set_task(node_at(node), kernel_task(at(parameters), &node_at(node))); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return serve(__func__,
               [&] { update_node(executable, node, kernel_task(at(parameters), &node_in(executable, node))); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return serve(__func__, [&] { at(parameters) = kernel_parameters_of(node); });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            cudaKernelNodeAttrValue* value) {
  return serve(__func__, [&] { at(value) = kernel_attribute_of(node, id); });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaKernelNodeAttrID id,
                                            const cudaKernelNodeAttrValue* value) {
  return serve(__func__, [&] { set_kernel_attribute(node, id, at(value)); });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t target, cudaGraphNode_t source) {
  return serve(__func__, [&] { set_kernel_attributes(target, parameters_of<task::Launch>(source).shape.attributes); });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* parameters) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, copy_task(at(parameters))); });
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* parameters) {
  return serve(__func__, [&] { set_task(node_at(node), copy_task(at(parameters))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* parameters) {
  return serve(__func__, [&] { update_node(executable, node, copy_task(at(parameters))); });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return serve(__func__, [&] { at(parameters) = parameters_of<cudaMemcpy3DParms>(node); });
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* target, const void* source, size_t bytes,
                                     cudaMemcpyKind kind) {
  return serve(__func__,
               [&] { at(node) = add_plain(graph, after, count, copy_task(linear_copy(target, source, bytes, kind))); });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* target, const void* source, size_t bytes,
                                           cudaMemcpyKind kind) {
  return serve(__func__, [&] { set_task(node_at(node), copy_task(linear_copy(target, source, bytes, kind))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* target,
                                               const void* source, size_t bytes, cudaMemcpyKind kind) {
  return serve(__func__, [&] { update_node(executable, node, copy_task(linear_copy(target, source, bytes, kind))); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                           size_t count, const void* symbol, const void* source, size_t bytes,
                                           size_t offset, cudaMemcpyKind kind) {
  return serve(__func__, [&] {
    at(node) = add_plain(graph, after, count, copy_task(linear_copy({symbol, offset, bytes}, source, kind)));
  });
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol, const void* source,
                                                 size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return serve(__func__,
               [&] { set_task(node_at(node), copy_task(linear_copy({symbol, offset, bytes}, source, kind))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                     const void* symbol, const void* source, size_t bytes,
                                                     size_t offset, cudaMemcpyKind kind) {
  return serve(__func__,
               [&] { update_node(executable, node, copy_task(linear_copy({symbol, offset, bytes}, source, kind))); });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                             size_t count, void* target, const void* symbol, size_t bytes,
                                             size_t offset, cudaMemcpyKind kind) {
  return serve(__func__, [&] {
    at(node) = add_plain(graph, after, count, copy_task(linear_copy(target, {symbol, offset, bytes}, kind)));
  });
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* target, const void* symbol, size_t bytes,
                                                   size_t offset, cudaMemcpyKind kind) {
  return serve(__func__,
               [&] { set_task(node_at(node), copy_task(linear_copy(target, {symbol, offset, bytes}, kind))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable, cudaGraphNode_t node, void* target,
                                                       const void* symbol, size_t bytes, size_t offset,
                                                       cudaMemcpyKind kind) {
  return serve(__func__,
               [&] { update_node(executable, node, copy_task(linear_copy(target, {symbol, offset, bytes}, kind))); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* parameters) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, fill_task(at(parameters))); });
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* parameters) {
  return serve(__func__, [&] { set_task(node_at(node), fill_task(at(parameters))); });
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* parameters) {
  return serve(__func__, [&] { update_node(executable, node, fill_task(at(parameters))); });
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return serve(__func__, [&] { at(parameters) = parameters_of<cudaMemsetParams>(node); });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* parameters) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, host_task(at(parameters))); });
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* parameters) {
  return serve(__func__, [&] { set_task(node_at(node), host_task(at(parameters))); });
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* parameters) {
  return serve(__func__, [&] { update_node(executable, node, host_task(at(parameters))); });
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return serve(__func__, [&] { at(parameters) = parameters_of<cudaHostNodeParams>(node); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                       size_t count, cudaGraph_t child) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, child_task(child)); });
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child) {
  return serve(__func__, [&] { update_node(executable, node, child_task(child)); });
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return serve(__func__, [&] { at(child) = parameters_of<task::Child>(node).graph; });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                        size_t count, cudaEvent_t event) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, record_task(event)); });
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return serve(__func__, [&] { set_task(node_at(node), record_task(event)); });
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return serve(__func__, [&] { update_node(executable, node, record_task(event)); });
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return serve(__func__, [&] { at(event) = parameters_of<task::Record>(node).event; });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                      size_t count, cudaEvent_t event) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, wait_task(event)); });
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return serve(__func__, [&] { set_task(node_at(node), wait_task(event)); });
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event) {
  return serve(__func__, [&] { update_node(executable, node, wait_task(event)); });
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return serve(__func__, [&] { at(event) = parameters_of<task::Wait>(node).event; });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, cudaMemAllocNodeParams* parameters) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, allocation_task(at(parameters))); });
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* parameters) {
  return serve(__func__, [&] {
    const task::Allocate& allocate = parameters_of<task::Allocate>(node);
    at(parameters) = allocate.parameters;
    parameters->accessDescs = allocate.access.data();
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                    size_t count, void* address) {
  return serve(__func__, [&] { at(node) = add_plain(graph, after, count, free_task(address)); });
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* address) {
  return serve(__func__, [&] { at(static_cast<void**>(address)) = parameters_of<task::Free>(node).address; });
}
