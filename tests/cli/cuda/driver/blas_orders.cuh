// cuBLAS's work is checked like a kernel's.
#pragma once

#include "blas_answers.cuh"

static __global__ void put_one(float* element) {
  *element = 1;
}

CHECK(product) {
  const float one = 1;
  const float zero = 0;
  float on_host[kElements] = {};
  float* const a = small_numbers<float>(7);
  float* c = nullptr;
  cublasHandle_t handle = nullptr;
  cudaStream_t own = nullptr;
  cudaStream_t other = nullptr;
  OK(cudaMalloc(&c, 16 * sizeof *c));
  OK(cudaStreamCreate(&own));
  OK(cudaStreamCreate(&other));
  DONE(cublasCreate(&handle));
  DONE(cublasSetStream(handle, own));
  // Elements 4 to 7 lie between two columns.
  put_one<<<1, 1, 0, other>>>(a + (argument_is(0, "input_changes") ? 8 : 4));
  cublasSgemm(handle, N, N, 4, 4, 4, &one, argument_is(0, "host_matrix") ? on_host : a, 8, a, 8, &zero, c,
              argument_is(0, "overrun") ? 5 : 4);
  if (argument_is(0, "output_is_read")) OK(cudaMemcpyAsync(on_host, c, sizeof one, cudaMemcpyDeviceToHost, other));
  DONE(cublasDestroy(handle));
}

CHECK(product_of_arrays) {
  const float one = 1;
  float* const a = small_numbers<float>(7);
  float* const c = small_numbers<float>(3);
  float* const* const arrays = uploaded(std::vector{a, argument_is(0, "stray") ? c + 250 : c});
  cublasHandle_t handle = nullptr;
  cudaStream_t other = nullptr;
  OK(cudaDeviceSynchronize());
  OK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  DONE(cublasCreate(&handle));
  DONE(cublasSgemmBatched(handle, N, N, 4, 4, 4, &one, arrays, 4, arrays, 4, &one, arrays + 1, 4, 1));
  put_one<<<1, 1, 0, other>>>(c + (argument_is(0, "output_changes") ? 15 : 16));
  OK(cudaDeviceSynchronize());
}

// Two results take turns in the columns of one matrix, below the factor's rows.
CHECK(products_in_one_matrix) {
  const float one = 1;
  float* const a = small_numbers<float>(7);
  cublasHandle_t handle = nullptr;
  DONE(cublasCreate(&handle));
  cublasSgemmStridedBatched(handle, N, N, 2, 2, 2, &one, a, argument_is(0, "short_column") ? 1 : 8, 0, a, 8, 0, &one,
                            a + (argument_is(0, "in_place") ? 1 : 2), 8, argument_is(0, "one_result") ? 0 : 2, 2);
  put_one<<<1, 1>>>(a);
  DONE(cublasDestroy(handle));
}

CHECK(triangular) {
  cublasHandle_t handle = nullptr;
  DONE(cublasCreate(&handle));
  cublasStrsv(handle, CUBLAS_FILL_MODE_LOWER, N, CUBLAS_DIAG_UNIT, 0, nullptr, 1, nullptr, 1);
}
