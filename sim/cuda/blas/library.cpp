#if __has_include(<cublas_v2.h>)
#include "sim/cuda/blas/library.hpp"

#include <fmt/core.h>

#include "sim/cuda/current_device.hpp"
#include "sim/cuda/host_findings.hpp"
#include "sim/cuda/process.hpp"
#include "sim/cuda/run_tables.hpp"

namespace gridlock::sim::cuda::blas {

cublasStatus_t status_of(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return CUBLAS_STATUS_SUCCESS;
    case cudaErrorInitializationError: return CUBLAS_STATUS_NOT_INITIALIZED;
    case cudaErrorInvalidValue: return CUBLAS_STATUS_INVALID_VALUE;
    case cudaErrorNotSupported: return CUBLAS_STATUS_NOT_SUPPORTED;
    default: return CUBLAS_STATUS_EXECUTION_FAILED;
  }
}

std::size_t reports_so_far() {
  return has_device() ? device().news_mark() : 0;
}

cublasStatus_t status_of_call(BlasWord function, cudaError_t error, std::size_t reports_before) {
  const cublasStatus_t status = status_of(error);
  if (error == cudaSuccess) return status;
  serve_call(function, [&] {
    if (reports_so_far() == reports_before) warn_of_refused_blas_call(cublasGetStatusName(status));
  });
  return status;
}

Objects<cublasHandle_t, Settings>& handles() {
  static Objects<cublasHandle_t, Settings> the_handles(cudaErrorInitializationError);
  return the_handles;
}

const RunTable kHandleTable = inherited_table(handles);

Queueing queueing_of(cublasHandle_t handle) {
  const Settings& settings = handles()[handle];
  if (settings.device != current_device()) device().refuse("using a cuBLAS handle while another device is current");
  return settings.where;
}

bool is_transposing(std::uint32_t operation) {
  require(operation <= CUBLAS_OP_C);
  return operation != CUBLAS_OP_N;
}

cudaDataType factor_type_of(const GemmTypes& types) {
  if (bytes_of(types.a) == 0 || bytes_of(types.b) == 0 || bytes_of(types.c) == 0) {
    device().refuse(fmt::format("{} on complex numbers, or on floats of under 16 bits,", current_function()));
  }
  const auto only = [&](bool is_offered, cudaDataType factor) {
    require(is_offered && types.a == types.b, cudaErrorNotSupported);
    return factor;
  };
  const bool is_narrow = types.a == CUDA_R_16F || types.a == CUDA_R_16BF;
  switch (types.compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return only(types.a == CUDA_R_16F && types.c == CUDA_R_16F, CUDA_R_16F);
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return only(types.a == CUDA_R_8I && types.c == CUDA_R_32I, CUDA_R_32I);
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC: return only(types.a == CUDA_R_64F && types.c == CUDA_R_64F, CUDA_R_64F);
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
      return only(types.c == CUDA_R_32F ? is_narrow || types.a == CUDA_R_8I || types.a == CUDA_R_32F
                                        : is_narrow && types.c == types.a,
                  CUDA_R_32F);
    default: device().refuse(fmt::format("the compute type {} of cuBLAS", types.compute));
  }
}

}  // namespace gridlock::sim::cuda::blas
#endif
