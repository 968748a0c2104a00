#include "sim/cuda/graph/node_tasks.hpp"

#include <cuda_runtime_api.h>

#include "sim/cuda/call_site.hpp"
#include "sim/cuda/copies.hpp"
#include "sim/cuda/current_device.hpp"
#include "sim/cuda/events.hpp"
#include "sim/cuda/host/waits.hpp"
#include "sim/cuda/launch.hpp"
#include "sim/cuda/ordered_memory.hpp"
#include "sim/cuda/process.hpp"

namespace gridlock::sim::cuda {
namespace {

void require_attribute_of_nodes(cudaLaunchAttributeID id) {
  require(id != cudaLaunchAttributeIgnore && id != cudaLaunchAttributeSynchronizationPolicy &&
          id != cudaLaunchAttributeProgrammaticStreamSerialization && id != cudaLaunchAttributeProgrammaticEvent &&
          id != cudaLaunchAttributeLaunchCompletionEvent);
}

task::Launch& launch_of(cudaGraphNode_t node) {
  if (node_at(node).task.is<task::Opaque>()) device().refuse("a question about the kernel of a library's node");
  return parameters_of<task::Launch>(node);
}

unsigned device_of_kernel(const GraphNode& node) {
  return std::get<work::Kernel>(node.task.steps.front()).device;
}

Task child_task_of(const cudaChildGraphNodeParams& parameters) {
#if CUDART_VERSION >= 12090
  return child_task(parameters.graph, parameters.ownership == cudaGraphChildGraphOwnershipMove);
#else
  return child_task(parameters.graph);
#endif
}

Task allocation_task_of(cudaMemAllocNodeParamsV2& given) {
  cudaMemAllocNodeParams parameters{given.poolProps, given.accessDescs, given.accessDescCount, given.bytesize, nullptr};
  Task task = allocation_task(parameters);
  given.dptr = parameters.dptr;
  return task;
}

}  // namespace

Task kernel_task(const cudaKernelNodeParams& parameters, const GraphNode* replaced) {
  const auto* const before = replaced != nullptr ? std::get_if<task::Launch>(&replaced->task.parameters) : nullptr;
  LaunchShape shape = before != nullptr ? before->shape : LaunchShape{};
  shape.grid = parameters.gridDim;
  shape.block = parameters.blockDim;
  shape.shared_bytes = parameters.sharedMemBytes;
  const OnDevice on_device(before != nullptr ? device_of_kernel(*replaced) : current_device());
  if (parameters.extra == nullptr) return launch_task(parameters.func, shape, parameters.kernelParams, this_call());
  require(parameters.kernelParams == nullptr);
  return launch_task(parameters.func, shape, unpack_arguments(parameters.func, parameters.extra).data(), this_call());
}

Task host_task(const cudaHostNodeParams& parameters) {
  require(parameters.fn != nullptr);
  return {.parameters = parameters,
          .steps = {host_function([parameters] { parameters.fn(parameters.userData); })},
          .call = this_call()};
}

Task any_task(cudaGraphNodeParams& parameters, const GraphNode* replaced) {
  switch (parameters.type) {
    case cudaGraphNodeTypeKernel: {
      const cudaKernelNodeParamsV2& kernel = parameters.kernel;
      return kernel_task(
          {kernel.func, kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes, kernel.kernelParams, kernel.extra},
          replaced);
    }
    case cudaGraphNodeTypeMemset: {
      const cudaMemsetParamsV2& fill = parameters.memset;
      return fill_task({fill.dst, fill.pitch, fill.value, fill.elementSize, fill.width, fill.height});
    }
    case cudaGraphNodeTypeMemcpy: return copy_task(parameters.memcpy.copyParams);
    case cudaGraphNodeTypeHost: return host_task({parameters.host.fn, parameters.host.userData});
    case cudaGraphNodeTypeGraph: return child_task_of(parameters.graph);
    case cudaGraphNodeTypeEmpty: return {.call = this_call()};
    case cudaGraphNodeTypeWaitEvent: return wait_task(parameters.eventWait.event);
    case cudaGraphNodeTypeEventRecord: return record_task(parameters.eventRecord.event);
    case cudaGraphNodeTypeMemAlloc:
      require(replaced == nullptr, cudaErrorNotSupported);
      return allocation_task_of(parameters.alloc);
    case cudaGraphNodeTypeMemFree:
      require(replaced == nullptr, cudaErrorNotSupported);
      return free_task(parameters.free.dptr);
    case cudaGraphNodeTypeConditional: device().refuse("a graph's conditional node");
    case cudaGraphNodeTypeExtSemaphoreSignal:
    case cudaGraphNodeTypeExtSemaphoreWait: device().refuse("a graph's node for an external semaphore");
    default: fail(cudaErrorInvalidValue);
  }
}

cudaKernelNodeParams kernel_parameters_of(cudaGraphNode_t node) {
  const task::Launch& launch = launch_of(node);
  GraphNode& asked = node_at(node);
  asked.told_arguments = std::get<work::Kernel>(asked.task.steps.front()).arguments;
  asked.told_pointers.resize(asked.told_arguments.size());
  for (std::size_t index = 0; index < asked.told_pointers.size(); ++index) {
    asked.told_pointers[index] = asked.told_arguments[index].data();
  }
  return {.func = const_cast<void*>(launch.function),
          .gridDim = launch.shape.grid,
          .blockDim = launch.shape.block,
          .sharedMemBytes = static_cast<unsigned>(launch.shape.shared_bytes),
          .kernelParams = asked.told_pointers.data(),
          .extra = nullptr};
}

cudaLaunchAttributeValue kernel_attribute_of(cudaGraphNode_t node, cudaLaunchAttributeID id) {
  require_attribute_of_nodes(id);
  return launch_attribute(launch_of(node).shape, id);
}

void set_kernel_attributes(cudaGraphNode_t node, const Attributes& attributes) {
  LaunchShape shape = launch_of(node).shape;
  for (const auto& [id, value] : attributes) {
    set_launch_attribute(shape, id, value);
  }
  GraphNode& changed = node_at(node);
  const cudaKernelNodeParams parameters = kernel_parameters_of(node);
  const OnDevice on_device(device_of_kernel(changed));
  changed.task = launch_task(parameters.func, shape, parameters.kernelParams, changed.task.call);
}

void set_kernel_attribute(cudaGraphNode_t node, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  require_attribute_of_nodes(id);
  set_kernel_attributes(node, {{id, value}});
}

}  // namespace gridlock::sim::cuda
