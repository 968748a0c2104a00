// Whole graphs: their nodes and edges, their executables, and their user objects.
#include <cuda_runtime_api.h>
#include <algorithm>
#include <vector>

#include "sim/cuda/api/revisions.hpp"
#include "sim/cuda/graph/capture.hpp"
#include "sim/cuda/graph/dot_file.hpp"
#include "sim/cuda/graph/executable.hpp"
#include "sim/cuda/graph/update.hpp"
#include "sim/cuda/graph/user_objects.hpp"
#include "sim/cuda/serve.hpp"

using namespace gridlock::sim::cuda;

namespace {

struct Edge {
  cudaGraphNode_t from = nullptr;
  cudaGraphNode_t to = nullptr;
  cudaGraphEdgeData data{};
};

std::vector<Edge> edges_of(cudaGraph_t graph) {
  std::vector<Edge> edges;
  for (auto* const node : graph_at(graph).nodes) {
    for (const Dependency& dependency : node_at(node).dependencies) {
      edges.push_back({.from = dependency.from, .to = node, .data = dependency.data});
    }
  }
  return edges;
}

/// Fills the program's array of `*count` nodes, or only counts them if it gives none.
void list_nodes(const std::vector<cudaGraphNode_t>& nodes, cudaGraphNode_t* listed, size_t* count) {
  const size_t room = listed != nullptr ? at(count) : nodes.size();
  require(listed == nullptr || room != 0 || nodes.empty());
  for (size_t index = 0; listed != nullptr && index < room; ++index) {
    listed[index] = index < nodes.size() ? nodes[index] : nullptr;
  }
  at(count) = std::min(room, nodes.size());
}

/// The same for edges. Each of the arrays may be missing.
void list_edges(const std::vector<Edge>& edges, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* data,
                size_t* count) {
  const bool lists = from != nullptr || to != nullptr;
  const size_t room = lists ? at(count) : edges.size();
  for (size_t index = 0; lists && index < room; ++index) {
    const Edge edge = index < edges.size() ? edges[index] : Edge{};
    require(data != nullptr || edge.data.type == cudaGraphDependencyTypeDefault, cudaErrorLossyQuery);
    if (from != nullptr) from[index] = edge.from;
    if (to != nullptr) to[index] = edge.to;
    if (data != nullptr) data[index] = edge.data;
  }
  at(count) = std::min(room, edges.size());
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return serve(__func__, [&] {
    require(flags == 0);
    at(graph) = create_graph();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return serve(__func__, [&] {
    require(!graph_at(graph).is_child);
    require(!is_being_captured(graph), cudaErrorIllegalState);
    destroy_graph(graph);
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return serve(__func__, [&] {
    require(!has_memory_nodes(graph), cudaErrorNotSupported);
    at(clone) = clone_graph(graph);
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original, cudaGraph_t clone) {
  return serve(__func__, [&] {
    const std::vector<cudaGraphNode_t> nodes = all_nodes_of(clone);
    const auto found = std::ranges::find(nodes, original, [](cudaGraphNode_t each) { return node_at(each).original; });
    require(original != nullptr && found != nodes.end());
    at(node) = *found;
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return serve(__func__, [&] {
    require(!is_being_captured(node_at(node).graph), cudaErrorIllegalState);
    destroy_node(node);
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return serve(__func__, [&] { at(type) = type_of(node_at(node).task); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve(__func__, [&] { list_nodes(graph_at(graph).nodes, nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return serve(__func__, [&] {
    std::vector<cudaGraphNode_t> roots = graph_at(graph).nodes;
    std::erase_if(roots, [](cudaGraphNode_t node) { return !node_at(node).dependencies.empty(); });
    list_nodes(roots, nodes, count);
  });
}

cudaError_t GRIDLOCK_REVISED(cudaGraphGetEdges, _v2)(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                                     cudaGraphEdgeData* data, size_t* count) {
  return serve(__func__, [&] { list_edges(edges_of(graph), from, to, data, count); });
}

cudaError_t GRIDLOCK_REVISED(cudaGraphNodeGetDependencies, _v2)(cudaGraphNode_t node, cudaGraphNode_t* from,
                                                                cudaGraphEdgeData* data, size_t* count) {
  return serve(__func__, [&] {
    std::vector<Edge> edges = edges_of(node_at(node).graph);
    std::erase_if(edges, [&](const Edge& edge) { return edge.to != node; });
    list_edges(edges, from, nullptr, data, count);
  });
}

cudaError_t GRIDLOCK_REVISED(cudaGraphNodeGetDependentNodes, _v2)(cudaGraphNode_t node, cudaGraphNode_t* to,
                                                                  cudaGraphEdgeData* data, size_t* count) {
  return serve(__func__, [&] {
    std::vector<Edge> edges = edges_of(node_at(node).graph);
    std::erase_if(edges, [&](const Edge& edge) { return edge.from != node; });
    list_edges(edges, nullptr, to, data, count);
  });
}

cudaError_t GRIDLOCK_REVISED(cudaGraphAddDependencies, _v2)(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                            const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                                            size_t count) {
  return serve(__func__, [&] {
    for (const Dependency& dependency : dependencies_from(from, data, count)) {
      add_edge(graph, dependency, at(to));
      ++to;
    }
  });
}

cudaError_t GRIDLOCK_REVISED(cudaGraphRemoveDependencies, _v2)(cudaGraph_t graph, const cudaGraphNode_t* from,
                                                               const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                                               size_t count) {
  return serve(__func__, [&] {
    for (const Dependency& dependency : dependencies_from(from, data, count)) {
      remove_edge(graph, dependency.from, at(to));
      ++to;
    }
  });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*flags*/) {
  return serve(__func__, [&] { write_dot_file(graph, path); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return serve(__func__, [&] {
    cudaGraphInstantiateResult result = cudaGraphInstantiateSuccess;
    at(executable) = instantiate(graph, flags, result);
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return serve(__func__, [&] {
    require_safe_beside_captures();
    destroy_executable(executable);
  });
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return serve(__func__, [&] { at(flags) = executable_at(executable).flags; });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* info) {
  return serve(__func__, [&] { update_executable(executable, graph, at(info)); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled) {
  return serve(__func__, [&] { is_node_enabled(executable, node) = is_enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* is_enabled) {
  return serve(__func__, [&] { at(is_enabled) = is_node_enabled(executable, node) ? 1 : 0; });
}

cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* pointer, cudaHostFn_t destroy, unsigned references,
                                 unsigned flags) {
  return serve(__func__, [&] {
    require(flags == cudaUserObjectNoDestructorSync);
    at(object) = create_user_object(pointer, destroy, references);
  });
}

cudaError_t cudaUserObjectRetain(cudaUserObject_t object, unsigned references) {
  return serve(__func__, [&] { retain_user_object(object, references); });
}

cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned references) {
  return serve(__func__, [&] { release_user_object(object, references); });
}

cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned references, unsigned flags) {
  return serve(__func__, [&] {
    require(flags <= cudaGraphUserObjectMove);
    retain_in_graph(graph_at(graph), object, references, flags == cudaGraphUserObjectMove);
  });
}

cudaError_t cudaGraphReleaseUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned references) {
  return serve(__func__, [&] { release_in_graph(graph_at(graph), object, references); });
}

#if CUDART_VERSION < 13000

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return cudaGraphGetEdges_v2(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* from, size_t* count) {
  return cudaGraphNodeGetDependencies_v2(node, from, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* to, size_t* count) {
  return cudaGraphNodeGetDependentNodes_v2(node, to, nullptr, count);
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     size_t count) {
  return cudaGraphAddDependencies_v2(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                        size_t count) {
  return cudaGraphRemoveDependencies_v2(graph, from, to, nullptr, count);
}

#endif
