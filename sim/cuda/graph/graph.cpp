#include "sim/cuda/graph/graph.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/graph/user_objects.hpp"
#include "sim/cuda/handles.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {
namespace {

/// Where the memory of an allocation node is freed.
struct NodeMemory {
  cudaGraph_t owner = nullptr;
  std::set<cudaGraph_t> freed_in{};
};

struct Graphs {
  std::map<cudaGraph_t, Graph> graphs{};
  std::map<cudaGraphNode_t, GraphNode> nodes{};
  std::map<void*, NodeMemory> memory{};
};

Graphs& graphs() {
  static Graphs the_graphs;
  return the_graphs;
}

const RunTable kGraphTable = inherited_table(graphs);

template <class Handle, class Value>
Value& graph_part_at(std::map<Handle, Value>& table, Handle handle, std::string_view reason) {
  require(handle != nullptr);
  const auto found = table.find(handle);
  if (found != table.end()) return found->second;
  report_invalid_graph(reason, "destroy a graph only after the last call that names it or one of its nodes");
  fail(cudaErrorInvalidValue);
}

void require_valid(cudaGraph_t graph, const Dependency& dependency, const Task& dependent) {
  const GraphNode& from = node_at(dependency.from);
  require(from.graph == graph && dependency.data.to_port == 0 &&
          dependency.data.type <= cudaGraphDependencyTypeProgrammatic);
  if (dependency.data.from_port == cudaGraphKernelNodePortLaunchCompletion) {
    device().refuse("an edge from cudaGraphKernelNodePortLaunchCompletion");
  }
  if (!dependency.is_programmatic()) return require(dependency.data.from_port == cudaGraphKernelNodePortDefault);
  require(type_of(from.task) == cudaGraphNodeTypeKernel && type_of(dependent) == cudaGraphNodeTypeKernel);
}

// CUDA Runtime API, cudaGraphAddMemAllocNode: once in a graph, and either in the owner or in others.
void note_memory_node(cudaGraph_t graph, const Task& task) {
  if (const auto* allocate = std::get_if<task::Allocate>(&task.parameters)) {
    graphs().memory[allocate->parameters.dptr].owner = graph;
  }
  const auto* const free = std::get_if<task::Free>(&task.parameters);
  if (free == nullptr) return;
  NodeMemory& memory = graphs().memory[free->address];
  const bool is_allowed = graph == memory.owner ? memory.freed_in.empty() : !memory.freed_in.contains(memory.owner);
  if (is_allowed && memory.freed_in.insert(graph).second) return;
  report_invalid_graph("another node already frees this memory", "free it once");
  fail(cudaErrorInvalidValue);
}

void destroy_child_of(const Task& task, WorkId last_use = 0) {
  if (const auto* child = std::get_if<task::Child>(&task.parameters)) destroy_graph(child->graph, last_use);
}

cudaGraph_t clone_as_child(cudaGraph_t graph) {
  auto* const clone = clone_graph(graph);
  graph_at(clone).is_child = true;
  return clone;
}

}  // namespace

Graph& graph_at(cudaGraph_t graph) {
  return graph_part_at(graphs().graphs, graph, "the graph was destroyed, or never created");
}

GraphNode& node_at(cudaGraphNode_t node) {
  return graph_part_at(graphs().nodes, node, "the node or its graph was destroyed, or never created");
}

cudaGraph_t create_graph() {
  auto* const graph = new_handle<cudaGraph_t>();
  graphs().graphs[graph] = {};
  return graph;
}

cudaGraph_t clone_graph(cudaGraph_t graph) {
  const Graph& source = graph_at(graph);
  auto* const clone = create_graph();
  std::map<cudaGraphNode_t, cudaGraphNode_t> clone_of;
  for (auto* const node : source.nodes) {
    clone_of[node] = graph_at(clone).nodes.emplace_back(new_handle<cudaGraphNode_t>());
  }
  for (auto* const node : source.nodes) {
    GraphNode& copy = graphs().nodes[clone_of.at(node)] = node_at(node);
    copy.graph = clone;
    copy.original = node;
    for (Dependency& dependency : copy.dependencies) {
      dependency.from = clone_of.at(dependency.from);
    }
    if (auto* child = std::get_if<task::Child>(&copy.task.parameters)) child->graph = clone_as_child(child->graph);
  }
  share_user_objects(source, graph_at(clone));
  return clone;
}

void destroy_graph(cudaGraph_t graph, WorkId last_use) {
  for (auto* const node : graph_at(graph).nodes) {
    destroy_child_of(node_at(node).task, last_use);
    graphs().nodes.erase(node);
  }
  drop_user_objects(graph_at(graph), last_use);
  graphs().graphs.erase(graph);
}

std::vector<Dependency> dependencies_from(const cudaGraphNode_t* nodes, const cudaGraphEdgeData* data,
                                          std::size_t count) {
  require(nodes != nullptr || count == 0);
  std::vector<Dependency> dependencies;
  dependencies.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    dependencies.push_back({.from = nodes[index], .data = data != nullptr ? data[index] : cudaGraphEdgeData{}});
  }
  return dependencies;
}

cudaGraphNode_t add_node(cudaGraph_t graph, std::vector<Dependency> dependencies, Task task) {
  Graph& owner = graph_at(graph);
  std::set<cudaGraphNode_t> seen;
  for (const Dependency& dependency : dependencies) {
    require_valid(graph, dependency, task);
    require(seen.insert(dependency.from).second);
  }
  note_memory_node(graph, task);
  auto* const node = owner.nodes.emplace_back(new_handle<cudaGraphNode_t>());
  graphs().nodes[node] = {.graph = graph, .task = std::move(task), .dependencies = std::move(dependencies)};
  return node;
}

void destroy_node(cudaGraphNode_t node) {
  auto* const graph = node_at(node).graph;
  require(!has_memory_nodes(graph), cudaErrorNotSupported);
  destroy_child_of(node_at(node).task);
  graphs().nodes.erase(node);
  std::erase(graph_at(graph).nodes, node);
  for (auto* const other : graph_at(graph).nodes) {
    std::erase_if(node_at(other).dependencies, [&](const Dependency& each) { return each.from == node; });
  }
}

void add_edge(cudaGraph_t graph, Dependency dependency, cudaGraphNode_t to) {
  GraphNode& dependent = node_at(to);
  require(dependent.graph == graph && dependency.from != to);
  require_valid(graph, dependency, dependent.task);
  require(std::ranges::count(dependent.dependencies, dependency.from, &Dependency::from) == 0);
  dependent.dependencies.push_back(dependency);
}

void remove_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to) {
  require(!has_memory_nodes(graph), cudaErrorNotSupported);
  GraphNode& dependent = node_at(to);
  require(dependent.graph == graph);
  require(std::erase_if(dependent.dependencies, [&](const Dependency& each) { return each.from == from; }) != 0);
}

void set_task(GraphNode& node, Task task) {
  require(type_of(task) == type_of(node.task));
  destroy_child_of(std::exchange(node.task, std::move(task)));
}

Task child_task(cudaGraph_t graph, bool is_moved) {
  if (is_moved) {
    require(!std::exchange(graph_at(graph).is_child, true));
  } else {
    require(!has_memory_nodes(graph), cudaErrorNotSupported);
  }
  return {.parameters = task::Child{is_moved ? graph : clone_as_child(graph)}, .call = this_call()};
}

cudaGraphNodeType type_of(const Task& task) {
  // In the order of the variant's alternatives.
  constexpr std::array kTypes{cudaGraphNodeTypeEmpty,    cudaGraphNodeTypeKernel,    cudaGraphNodeTypeKernel,
                              cudaGraphNodeTypeMemcpy,   cudaGraphNodeTypeMemset,    cudaGraphNodeTypeHost,
                              cudaGraphNodeTypeGraph,    cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeEventRecord,
                              cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree};
  static_assert(kTypes.size() == std::variant_size_v<decltype(task.parameters)>);
  return kTypes.at(task.parameters.index());
}

std::vector<cudaGraphNode_t> all_nodes_of(cudaGraph_t graph) {
  std::vector<cudaGraphNode_t> all = graph_at(graph).nodes;
  for (std::size_t next = 0; next < all.size(); ++next) {
    const auto* const child = std::get_if<task::Child>(&node_at(all[next]).task.parameters);
    if (child != nullptr) std::ranges::copy(graph_at(child->graph).nodes, std::back_inserter(all));
  }
  return all;
}

bool has_memory_nodes(cudaGraph_t graph) {
  return std::ranges::any_of(all_nodes_of(graph), [](cudaGraphNode_t node) {
    const Task& task = node_at(node).task;
    return task.is<task::Allocate>() || task.is<task::Free>();
  });
}

std::optional<std::vector<cudaGraphNode_t>> in_order(cudaGraph_t graph) {
  std::map<cudaGraphNode_t, std::vector<cudaGraphNode_t>> dependents;
  std::map<cudaGraphNode_t, std::size_t> unplaced;
  std::set<cudaGraphNode_t> ready;
  for (auto* const node : graph_at(graph).nodes) {
    for (const Dependency& dependency : node_at(node).dependencies) {
      dependents[dependency.from].push_back(node);
    }
    unplaced[node] = node_at(node).dependencies.size();
    if (unplaced[node] == 0) ready.insert(node);
  }
  // Handles rise, so nodes keep the order in which they were added as far as they can.
  std::vector<cudaGraphNode_t> ordered;
  while (!ready.empty()) {
    ordered.push_back(ready.extract(ready.begin()).value());
    for (auto* const dependent : dependents[ordered.back()]) {
      if (--unplaced.at(dependent) == 0) ready.insert(dependent);
    }
  }
  if (ordered.size() != unplaced.size()) return std::nullopt;
  return ordered;
}

std::vector<cudaGraphNode_t> leaves_of(cudaGraph_t graph) {
  std::vector<cudaGraphNode_t> leaves = graph_at(graph).nodes;
  std::set<cudaGraphNode_t> inner;
  for (auto* const node : leaves) {
    for (const Dependency& dependency : node_at(node).dependencies) {
      inner.insert(dependency.from);
    }
  }
  std::erase_if(leaves, [&](cudaGraphNode_t node) { return inner.contains(node); });
  return leaves;
}

}  // namespace gridlock::sim::cuda
