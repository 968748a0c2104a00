// Executable graphs: each is a clone of its graph, whose nodes are queued at every launch.
#pragma once

#include <driver_types.h>

#include "sim/cuda/graph/graph.hpp"

namespace gridlock::sim::cuda {

struct Executable {
  cudaGraph_t graph = nullptr;   ///< The clone.
  cudaGraph_t source = nullptr;  ///< It may have been destroyed.
  unsigned long long flags = 0;
  WorkId last_launch = 0;
  std::map<cudaGraphNode_t, cudaGraphNode_t> clone_of{};  ///< For each node of the source and its children.
};

// A handle that names nothing fails the call.

Executable& executable_at(cudaGraphExec_t executable);

/// `result` is set whether or not the call fails.
cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags, cudaGraphInstantiateResult& result);
void destroy_executable(cudaGraphExec_t executable);

/// The executable's own node for one of the graph that it was made from.
GraphNode& node_in(cudaGraphExec_t executable, cudaGraphNode_t node);

// Each follows the stream's earlier work, and the executable's earlier launches and uploads.
void launch_graph(cudaGraphExec_t executable, cudaStream_t stream);
void upload_graph(cudaGraphExec_t executable, cudaStream_t stream);

}  // namespace gridlock::sim::cuda
