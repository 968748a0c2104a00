// Changes to an executable graph, which only its later launches see.
#pragma once

#include <driver_types.h>

#include "sim/cuda/task.hpp"

namespace gridlock::sim::cuda {

/// `info` says why, if the call fails.
void update_executable(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo& info);

// `node` is of the graph that the executable was made from.
void update_node(cudaGraphExec_t executable, cudaGraphNode_t node, Task task);
bool& is_node_enabled(cudaGraphExec_t executable, cudaGraphNode_t node);

}  // namespace gridlock::sim::cuda
