// The tasks of nodes, from the parameters that the program gives, and back.
#pragma once

#include <driver_types.h>

#include "sim/cuda/graph/graph.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda {

/// Fails the call unless the node is of that type.
template <class Parameters>
Parameters& parameters_of(cudaGraphNode_t node) {
  auto* const parameters = std::get_if<Parameters>(&node_at(node).task.parameters);
  return at(parameters);
}

/// It has the attributes and the device of `replaced`, if that is given.
Task kernel_task(const cudaKernelNodeParams& parameters, const GraphNode* replaced = nullptr);
Task host_task(const cudaHostNodeParams& parameters);

/// An allocation's address is written to `parameters`.
Task any_task(cudaGraphNodeParams& parameters, const GraphNode* replaced = nullptr);

/// The arguments last as long as the node.
cudaKernelNodeParams kernel_parameters_of(cudaGraphNode_t node);

cudaLaunchAttributeValue kernel_attribute_of(cudaGraphNode_t node, cudaLaunchAttributeID id);
void set_kernel_attribute(cudaGraphNode_t node, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);
void set_kernel_attributes(cudaGraphNode_t node, const Attributes& attributes);

}  // namespace gridlock::sim::cuda
