// The handles of cuBLAS, their settings, and its copies.
#if __has_include(<cublas_v2.h>)
#include "sim/cuda/blas/library.hpp"
#include "sim/cuda/current_device.hpp"

using namespace gridlock::sim::cuda;
using namespace gridlock::sim::cuda::blas;

namespace {

struct StatusText {
  const char* name;
  const char* text;
};

StatusText text_of_status(std::uint32_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS: return {"CUBLAS_STATUS_SUCCESS", "success"};
    case CUBLAS_STATUS_NOT_INITIALIZED: return {"CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"};
    case CUBLAS_STATUS_INVALID_VALUE:
      return {"CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"};
    case CUBLAS_STATUS_MAPPING_ERROR: return {"CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"};
    case CUBLAS_STATUS_EXECUTION_FAILED:
      return {"CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"};
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return {"CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"};
    default: return {"<unknown>", "<unknown>"};
  }
}

struct Strided {
  const void* start;
  int step;  ///< In elements.
};

/// `stream` is empty for a call that is not asynchronous.
cublasStatus_t copy_matrix(std::string_view function, Strided target, Strided source, int rows, int columns,
                           int element_bytes, cudaMemcpyKind kind, std::optional<cudaStream_t> stream) {
  if (rows < 0 || columns < 0 || element_bytes <= 0 || target.step <= 0 || source.step <= 0) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  const Front front(function, Needs::runtime);
  const auto bytes = [&](int count) { return static_cast<size_t>(count) * element_bytes; };
  void* const to = const_cast<void*>(target.start);
  const cudaError_t error =
      stream ? cudaMemcpy2DAsync(to, bytes(target.step), source.start, bytes(source.step), bytes(rows), columns, kind,
                                 *stream)
             : cudaMemcpy2D(to, bytes(target.step), source.start, bytes(source.step), bytes(rows), columns, kind);
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace

extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return serve_blas(__func__, [&] { at(handle) = handles().add({.device = current_device()}); });
}

// cuBLAS documents that this waits for the device.
cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const cublasStatus_t status = serve_blas(__func__, [&] { handles().remove(handle); });
  const Front front(__func__, Needs::runtime);
  return status != CUBLAS_STATUS_SUCCESS ? status : status_of(cudaDeviceSynchronize());
}

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  return serve_blas(__func__, [&] { at(version) = CUBLAS_VERSION; });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return serve_blas(__func__, [&] { handles()[handle].where.stream = stream; });
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return serve_blas(__func__, [&] { at(stream) = handles()[handle].where.stream; });
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return serve_blas(__func__, [&] {
    Settings& settings = handles()[handle];
    require(number_of(mode) <= CUBLAS_POINTER_MODE_DEVICE);
    settings.where.has_scalars_on_device = mode == CUBLAS_POINTER_MODE_DEVICE;
  });
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return serve_blas(__func__, [&] {
    at(mode) = handles()[handle].where.has_scalars_on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return serve_blas(__func__, [&] { handles()[handle].math_mode = number_of(mode); });
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return serve_blas(__func__, [&] { at(mode) = counterpart<cublasMath_t>(handles()[handle].math_mode); });
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return serve_blas(__func__, [&] { handles()[handle].atomics_mode = number_of(mode); });
}

cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return serve_blas(__func__, [&] { at(mode) = counterpart<cublasAtomicsMode_t>(handles()[handle].atomics_mode); });
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* /*workspace*/, size_t /*bytes*/) {
  return serve_blas(__func__, [&] { handles()[handle]; });
}

const char* cublasGetStatusName(cublasStatus_t status) {
  return text_of_status(number_of(status)).name;
}

const char* cublasGetStatusString(cublasStatus_t status) {
  return text_of_status(number_of(status)).text;
}

cublasStatus_t cublasSetVector(int count, int element_bytes, const void* source, int source_step, void* target,
                               int target_step) {
  return copy_matrix(__func__, {target, target_step}, {source, source_step}, 1, count, element_bytes,
                     cudaMemcpyHostToDevice, std::nullopt);
}

cublasStatus_t cublasSetMatrix(int rows, int columns, int element_bytes, const void* source, int source_step,
                               void* target, int target_step) {
  return copy_matrix(__func__, {target, target_step}, {source, source_step}, rows, columns, element_bytes,
                     cudaMemcpyHostToDevice, std::nullopt);
}

cublasStatus_t cublasSetVectorAsync(int count, int element_bytes, const void* source, int source_step, void* target,
                                    int target_step, cudaStream_t stream) {
  return copy_matrix(__func__, {target, target_step}, {source, source_step}, 1, count, element_bytes,
                     cudaMemcpyHostToDevice, stream);
}

cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int element_bytes, const void* source, int source_step,
                                    void* target, int target_step, cudaStream_t stream) {
  return copy_matrix(__func__, {target, target_step}, {source, source_step}, rows, columns, element_bytes,
                     cudaMemcpyHostToDevice, stream);
}

cublasStatus_t cublasGetVector(int count, int element_bytes, const void* source, int source_step, void* target,
                               int target_step) {
  return copy_matrix(__func__, {target, target_step}, {source, source_step}, 1, count, element_bytes,
                     cudaMemcpyDeviceToHost, std::nullopt);
}

cublasStatus_t cublasGetMatrix(int rows, int columns, int element_bytes, const void* source, int source_step,
                               void* target, int target_step) {
  return copy_matrix(__func__, {target, target_step}, {source, source_step}, rows, columns, element_bytes,
                     cudaMemcpyDeviceToHost, std::nullopt);
}

cublasStatus_t cublasGetVectorAsync(int count, int element_bytes, const void* source, int source_step, void* target,
                                    int target_step, cudaStream_t stream) {
  return copy_matrix(__func__, {target, target_step}, {source, source_step}, 1, count, element_bytes,
                     cudaMemcpyDeviceToHost, stream);
}

cublasStatus_t cublasGetMatrixAsync(int rows, int columns, int element_bytes, const void* source, int source_step,
                                    void* target, int target_step, cudaStream_t stream) {
  return copy_matrix(__func__, {target, target_step}, {source, source_step}, rows, columns, element_bytes,
                     cudaMemcpyDeviceToHost, stream);
}

}  // extern "C"
#endif
