// A call of cuBLAS as one piece of work in a stream, whose reads and writes are checked.
#pragma once

#include <driver_types.h>

#include <functional>
#include <span>
#include <vector>

#include "sim/cuda/blas/values.hpp"

namespace gridlock::sim::cuda::blas {

struct Step {
  std::vector<Operand> inputs{};
  Operand output{};
  std::size_t multiplied =
      0;  ///< How many of the first inputs are multiplied, so that the output must not overlap them.
  std::function<Values(std::span<Values> inputs)> compute{};
};

using Plan = std::function<std::vector<Step>(std::span<const double> factors, std::span<const Values> addresses)>;

/// What a call reads depends on its factors, since a matrix that is multiplied by 0 is not read, and in a batch on
/// arrays of addresses. Both may be in device memory, where they have their values only when the work runs.
struct Job {
  std::vector<const void*> factors{};
  cudaDataType factor_type = CUDA_R_32F;
  std::vector<Operand> address_arrays{};
  Plan plan{};
  bool gives_scalar = false;  ///< Its output is where the pointer mode says.
};

struct Queueing {
  cudaStream_t stream = nullptr;
  bool has_scalars_on_device = false;
};

/// Fails the call, with a finding, if an operand is not within device memory. It waits for a result in host memory.
void queue_job(const Queueing& where, Job job);

/// `left * first + right * second`, of the same shape. A matrix whose factor is 0 may be missing.
Values combination(double left, Values* first, double right, const Values* second, const Operand& shape);

}  // namespace gridlock::sim::cuda::blas
