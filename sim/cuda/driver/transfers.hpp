// Copies as the driver describes them, in the runtime's terms.
#pragma once

#include <cuda.h>
#include <driver_types.h>

namespace gridlock::sim::cuda {

// No call here makes an array, so the runtime refuses a copy that names one.
cudaMemcpy3DParms runtime_copy(const CUDA_MEMCPY2D& copy);
cudaMemcpy3DParms runtime_copy(const CUDA_MEMCPY3D& copy);

/// Gives `call` the runtime's parameters, or null for null.
template <class Copy, class Call>
cudaError_t with_runtime_copy(const Copy* copy, const Call& call) {
  if (copy == nullptr) return call(nullptr);
  const cudaMemcpy3DParms parameters = runtime_copy(*copy);
  return call(&parameters);
}

}  // namespace gridlock::sim::cuda
