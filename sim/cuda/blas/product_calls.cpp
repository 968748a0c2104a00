// The products of matrices and vectors.
#if __has_include(<cublas_v2.h>)
#include "sim/cuda/blas/library.hpp"
#include "sim/cuda/blas/products.hpp"

using namespace gridlock::sim::cuda;
using namespace gridlock::sim::cuda::blas;

namespace {

struct GemmMatrix {
  const void* start;
  int leading;
  long long stride = 0;
};

struct GemmShape {
  const cublasOperation_t& on_a;
  const cublasOperation_t& on_b;
  int m;
  int n;
  int k;
  int count = 1;
  bool has_address_arrays = false;
};

constexpr GemmTypes kHalves{CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F};
constexpr GemmTypes kFloats{CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F};
constexpr GemmTypes kDoubles{CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F};

cublasStatus_t gemm(BlasWord function, cublasHandle_t handle, const GemmShape& shape, const GemmTypes& types,
                    const void* alpha, GemmMatrix a, GemmMatrix b, const void* beta, GemmMatrix c) {
  return serve_blas(function, [&] {
    const Queueing where = queueing_of(handle);
    const auto batch = [&](GemmMatrix given, cudaDataType type, int height, int width, std::uint32_t operation) {
      return Batched{.first = matrix(given.start, type, height, width, given.leading, is_transposing(operation)),
                     .stride = given.stride,
                     .is_address_array = shape.has_address_arrays};
    };
    const Batched result = batch(c, types.c, shape.m, shape.n, CUBLAS_OP_N);
    Product product{.alpha = alpha,
                    .beta = beta,
                    .a = batch(a, types.a, shape.m, shape.k, number_of(shape.on_a)),
                    .b = batch(b, types.b, shape.k, shape.n, number_of(shape.on_b)),
                    .c = result,
                    .d = result,
                    .count = shape.count};
    product.factor_type = factor_type_of(types);
    require(product.factor_type != CUDA_R_32I || (a.leading | b.leading) % 4 == 0, cudaErrorNotSupported);
    queue_product(where, product);
  });
}

/// Of a vector, `leading` is the increment.
cublasStatus_t gemv(BlasWord function, cublasHandle_t handle, const cublasOperation_t& operation, int m, int n,
                    cudaDataType type, const void* alpha, GemmMatrix a, GemmMatrix x, const void* beta, GemmMatrix y) {
  return serve_blas(function, [&] {
    const Queueing where = queueing_of(handle);
    Operand stored = matrix(a.start, type, m, n, a.leading);
    stored.is_transposed = is_transposing(number_of(operation));
    require(y.leading != 0);
    if (m == 0 || n == 0) return;
    const Batched result{vector(y.start, type, stored.height(), y.leading)};
    queue_product(where, {.alpha = alpha,
                          .beta = beta,
                          .factor_type = type,
                          .a = {stored},
                          .b = {vector(x.start, type, stored.width(), x.leading)},
                          .c = result,
                          .d = result});
  });
}

}  // namespace

extern "C" {

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                           const float* alpha, const float* a, int lda, const float* b, int ldb, const float* beta,
                           float* c, int ldc) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k}, kFloats, alpha, {a, lda}, {b, ldb}, beta, {c, ldc});
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m,
                                         int n, int k, const float* alpha, const float* a, int lda, long long stride_a,
                                         const float* b, int ldb, long long stride_b, const float* beta, float* c,
                                         int ldc, long long stride_c, int count) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k, count}, kFloats, alpha, {a, lda, stride_a}, {b, ldb, stride_b},
              beta, {c, ldc, stride_c});
}

cublasStatus_t cublasSgemmBatched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                                  int k, const float* alpha, const float* const* a, int lda, const float* const* b,
                                  int ldb, const float* beta, float* const* c, int ldc, int count) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k, count, true}, kFloats, alpha, {static_cast<const void*>(a), lda},
              {static_cast<const void*>(b), ldb}, beta, {static_cast<const void*>(c), ldc});
}

cublasStatus_t cublasDgemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                           const double* alpha, const double* a, int lda, const double* b, int ldb, const double* beta,
                           double* c, int ldc) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k}, kDoubles, alpha, {a, lda}, {b, ldb}, beta, {c, ldc});
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m,
                                         int n, int k, const double* alpha, const double* a, int lda,
                                         long long stride_a, const double* b, int ldb, long long stride_b,
                                         const double* beta, double* c, int ldc, long long stride_c, int count) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k, count}, kDoubles, alpha, {a, lda, stride_a}, {b, ldb, stride_b},
              beta, {c, ldc, stride_c});
}

cublasStatus_t cublasDgemmBatched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                                  int k, const double* alpha, const double* const* a, int lda, const double* const* b,
                                  int ldb, const double* beta, double* const* c, int ldc, int count) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k, count, true}, kDoubles, alpha, {static_cast<const void*>(a), lda},
              {static_cast<const void*>(b), ldb}, beta, {static_cast<const void*>(c), ldc});
}

cublasStatus_t cublasHgemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                           const __half* alpha, const __half* a, int lda, const __half* b, int ldb, const __half* beta,
                           __half* c, int ldc) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k}, kHalves, alpha, {a, lda}, {b, ldb}, beta, {c, ldc});
}

cublasStatus_t cublasHgemmStridedBatched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m,
                                         int n, int k, const __half* alpha, const __half* a, int lda,
                                         long long stride_a, const __half* b, int ldb, long long stride_b,
                                         const __half* beta, __half* c, int ldc, long long stride_c, int count) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k, count}, kHalves, alpha, {a, lda, stride_a}, {b, ldb, stride_b},
              beta, {c, ldc, stride_c});
}

cublasStatus_t cublasHgemmBatched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                                  int k, const __half* alpha, const __half* const* a, int lda, const __half* const* b,
                                  int ldb, const __half* beta, __half* const* c, int ldc, int count) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k, count, true}, kHalves, alpha, {static_cast<const void*>(a), lda},
              {static_cast<const void*>(b), ldb}, beta, {static_cast<const void*>(c), ldc});
}

cublasStatus_t cublasSgemmEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                             const float* alpha, const void* a, cudaDataType type_a, int lda, const void* b,
                             cudaDataType type_b, int ldb, const float* beta, void* c, cudaDataType type_c, int ldc) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k}, {type_a, type_b, type_c, CUBLAS_COMPUTE_32F}, alpha, {a, lda},
              {b, ldb}, beta, {c, ldc});
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType type_a, int lda, const void* b,
                            cudaDataType type_b, int ldb, const void* beta, void* c, cudaDataType type_c, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k}, {type_a, type_b, type_c, number_of(compute)}, alpha, {a, lda},
              {b, ldb}, beta, {c, ldc});
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m,
                                          int n, int k, const void* alpha, const void* a, cudaDataType type_a, int lda,
                                          long long stride_a, const void* b, cudaDataType type_b, int ldb,
                                          long long stride_b, const void* beta, void* c, cudaDataType type_c, int ldc,
                                          long long stride_c, int count, cublasComputeType_t compute,
                                          cublasGemmAlgo_t /*algorithm*/) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k, count}, {type_a, type_b, type_c, number_of(compute)}, alpha,
              {a, lda, stride_a}, {b, ldb, stride_b}, beta, {c, ldc, stride_c});
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                                   int k, const void* alpha, const void* const* a, cudaDataType type_a, int lda,
                                   const void* const* b, cudaDataType type_b, int ldb, const void* beta, void* const* c,
                                   cudaDataType type_c, int ldc, int count, cublasComputeType_t compute,
                                   cublasGemmAlgo_t /*algorithm*/) {
  return gemm(__func__, handle, {on_a, on_b, m, n, k, count, true}, {type_a, type_b, type_c, number_of(compute)}, alpha,
              {static_cast<const void*>(a), lda}, {static_cast<const void*>(b), ldb}, beta,
              {static_cast<const void*>(c), ldc});
}

cublasStatus_t cublasSgemv(cublasHandle_t handle, cublasOperation_t operation, int m, int n, const float* alpha,
                           const float* a, int lda, const float* x, int x_step, const float* beta, float* y,
                           int y_step) {
  return gemv(__func__, handle, operation, m, n, CUDA_R_32F, alpha, {a, lda}, {x, x_step}, beta, {y, y_step});
}

cublasStatus_t cublasDgemv(cublasHandle_t handle, cublasOperation_t operation, int m, int n, const double* alpha,
                           const double* a, int lda, const double* x, int x_step, const double* beta, double* y,
                           int y_step) {
  return gemv(__func__, handle, operation, m, n, CUDA_R_64F, alpha, {a, lda}, {x, x_step}, beta, {y, y_step});
}

}  // extern "C"
#endif
