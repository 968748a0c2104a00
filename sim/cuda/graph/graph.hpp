// Graphs: their nodes and edges.
#pragma once

#include <driver_types.h>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sim/cuda/task.hpp"

namespace gridlock::sim::cuda {

/// An edge, as the node at its end has it.
struct Dependency {
  cudaGraphNode_t from = nullptr;
  cudaGraphEdgeData data{};

  [[nodiscard]] bool is_programmatic() const { return data.type == cudaGraphDependencyTypeProgrammatic; }
};

struct GraphNode {
  cudaGraph_t graph = nullptr;
  Task task{};
  std::vector<Dependency> dependencies{};
  cudaGraphNode_t original = nullptr;  ///< The node that it is a clone of.
  bool is_enabled = true;

  // A kernel's arguments, as the program was last told. Programs keep these pointers while they change the node.
  std::vector<std::vector<std::byte>> told_arguments{};
  std::vector<void*> told_pointers{};
};

struct Graph {
  std::vector<cudaGraphNode_t> nodes{};            ///< In the order in which they were added.
  std::map<cudaUserObject_t, unsigned> objects{};  ///< How many references it has to each.
  bool is_child = false;
};

// A handle that names nothing fails the call.

Graph& graph_at(cudaGraph_t graph);
GraphNode& node_at(cudaGraphNode_t node);

cudaGraph_t create_graph();
cudaGraph_t clone_graph(cudaGraph_t graph);

/// The user objects that it has last until `last_use` is done.
void destroy_graph(cudaGraph_t graph, WorkId last_use = 0);

/// `data` may be null.
std::vector<Dependency> dependencies_from(const cudaGraphNode_t* nodes, const cudaGraphEdgeData* data,
                                          std::size_t count);

cudaGraphNode_t add_node(cudaGraph_t graph, std::vector<Dependency> dependencies, Task task);
void destroy_node(cudaGraphNode_t node);
void add_edge(cudaGraph_t graph, Dependency dependency, cudaGraphNode_t to);
void remove_edge(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to);

/// The task must be of the node's type.
void set_task(GraphNode& node, Task task);

/// For a node that runs a clone of `graph`, or else takes over `graph` itself.
Task child_task(cudaGraph_t graph, bool is_moved = false);

cudaGraphNodeType type_of(const Task& task);

/// Its own nodes, and those of its children at every depth.
std::vector<cudaGraphNode_t> all_nodes_of(cudaGraph_t graph);
bool has_memory_nodes(cudaGraph_t graph);

/// Each node comes after those that it depends on. Empty if the edges form a cycle.
std::optional<std::vector<cudaGraphNode_t>> in_order(cudaGraph_t graph);

/// The nodes that no other depends on.
std::vector<cudaGraphNode_t> leaves_of(cudaGraph_t graph);

}  // namespace gridlock::sim::cuda
