// What one call gives a stream to do. A capture makes a graph's node of it, in place of queueing it.
#pragma once

#include <driver_types.h>
#include <variant>
#include <vector>

#include "sim/cuda/launch_shape.hpp"
#include "sim/device/work.hpp"

namespace gridlock::sim::cuda {

namespace task {

struct Empty {};

struct Launch {
  const void* function = nullptr;
  LaunchShape shape{};
};

/// A library's work. It counts as a kernel, whose parameters the program cannot ask for.
struct Opaque {};

/// The node that has this task owns the graph.
struct Child {
  cudaGraph_t graph = nullptr;
};

struct Wait {
  cudaEvent_t event = nullptr;
};

struct Record {
  cudaEvent_t event = nullptr;
};

struct Allocate {
  cudaMemAllocNodeParams parameters{};
  std::vector<cudaMemAccessDesc> access{};
};

struct Free {
  void* address = nullptr;
};

}  // namespace task

struct Task {
  std::variant<task::Empty, task::Launch, task::Opaque, cudaMemcpy3DParms, cudaMemsetParams, cudaHostNodeParams,
               task::Child, task::Wait, task::Record, task::Allocate, task::Free>
      parameters{};
  std::vector<Work> steps{};  ///< Each follows the one before.
  HostCall call{};

  template <class Parameters>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Parameters>(parameters);
  }
};

}  // namespace gridlock::sim::cuda
