// Prints what cuBLAS answers, on numbers whose results are exact. tests/data/blas_answers.h100.txt holds what a GPU
// printed.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#include <vector>

#include "driver_support.cuh"

#define STATUS(...) print_status(#__VA_ARGS__, (__VA_ARGS__))

constexpr int kElements = 256;
constexpr cublasOperation_t N = CUBLAS_OP_N;
constexpr cublasOperation_t T = CUBLAS_OP_T;

static void print_status(const char* call, cublasStatus_t status) {
  std::printf("%s: %s, %s\n", call, cublasGetStatusName(status), cublasGetStatusString(status));
}

template <class Element>
static Element* uploaded(const std::vector<Element>& values) {
  Element* copy = nullptr;
  OK(cudaMalloc(&copy, values.size() * sizeof *copy));
  DONE(cublasSetVector(static_cast<int>(values.size()), sizeof *copy, values.data(), 1, copy, 1));
  return copy;
}

template <class Element>
static Element* small_numbers(int period) {
  std::vector<Element> values;
  for (int index = 0; index < kElements; ++index) {
    values.push_back(static_cast<Element>(static_cast<float>((index % period) - (period / 2))));
  }
  return uploaded(values);
}

/// It changes if any element does, or if two change places.
template <class Element>
static long long checksum(const Element* on_device) {
  Element values[kElements];
  DONE(cublasGetVector(kElements, sizeof(Element), on_device, 1, values, 1));
  long long sum = 0;
  for (int index = 0; index < kElements; ++index) {
    sum += static_cast<long long>(static_cast<float>(values[index])) * (index + 1) * (index + 3);
  }
  return sum;
}

static void print_products(cublasHandle_t handle) {
  const float two = 2;
  const float one = 1;
  const float zero = 0;
  const float* const a = small_numbers<float>(7);
  const float* const b = small_numbers<float>(5);
  float* const c = small_numbers<float>(3);
  STATUS(cublasSgemm(nullptr, N, N, 3, 4, 5, &two, a, 6, b, 7, &one, c, 8));
  STATUS(cublasSgemm(handle, N, N, -1, 4, 5, &two, a, 6, b, 7, &one, c, 8));
  STATUS(cublasSgemm(handle, N, N, 3, 4, 5, &two, a, 2, b, 7, &one, c, 8));
  STATUS(cublasSgemm(handle, T, N, 3, 4, 5, &two, a, 4, b, 7, &one, c, 8));
  STATUS(cublasSgemm(handle, N, N, 3, 4, 5, &two, a, 6, b, 7, &one, c, 2));
  STATUS(cublasSgemm(handle, N, N, 3, 4, 5, nullptr, a, 6, b, 7, &one, c, 8));
  STATUS(cublasSgemm(handle, N, N, 0, 4, 5, &two, a, 6, b, 7, &one, c, 8));
  for (const cublasOperation_t on_a : {N, T}) {
    for (const cublasOperation_t on_b : {N, T}) {
      DONE(cublasSgemm(handle, on_a, on_b, 3, 4, 5, &two, a, 6, b, 7, &one, c, 8));
      VALUE(checksum(c));
    }
  }
  STATUS(cublasSgemm(handle, N, N, 3, 4, 0, &one, a, 6, b, 7, &two, c, 8));
  VALUE(checksum(c));
  STATUS(cublasSgemmStridedBatched(handle, N, T, 3, 4, 5, &one, a, 3, 20, b, 4, 0, &zero, c, 3, 30, -1));
  STATUS(cublasSgemmStridedBatched(handle, N, T, 3, 4, 5, &one, a, 3, 20, b, 4, 0, &zero, c, 3, 30, 3));
  VALUE(checksum(c));
  const float* const* const inputs = uploaded(std::vector{a + 40, a, b, b + 64});
  STATUS(cublasSgemmBatched(handle, T, N, 4, 4, 4, &one, inputs, 4, inputs + 2, 4, &one,
                            uploaded(std::vector{c + 128, c + 16}), 4, 2));
  VALUE(checksum(c));
  STATUS(cublasSgemv(handle, N, 3, 4, &one, a, 5, b, 0, &one, c, 1));
  STATUS(cublasSgemv(handle, N, 3, 4, &one, a, 5, b, -2, &two, c, 3));
  STATUS(cublasSgemv(handle, T, 3, 4, &two, a, 5, b, 1, &one, c, -1));
  VALUE(checksum(c));
  STATUS(cublasSgeam(handle, T, N, 3, 4, &two, a, 5, &one, b, 3, c, 4));
  VALUE(checksum(c));
}

static void print_types(cublasHandle_t handle) {
  const __half* const a = small_numbers<__half>(7);
  const signed char* const bytes = small_numbers<signed char>(11);
  const double* const wide = small_numbers<double>(7);
  __half* const halves = small_numbers<__half>(3);
  float* const floats = small_numbers<float>(3);
  double* const doubles = small_numbers<double>(3);
  int* const integers = small_numbers<int>(3);
  __nv_bfloat16* const brains = small_numbers<__nv_bfloat16>(3);
  const float factor = 1;
  const __half half_factor = 2.F;
  const double wide_factor = 3;
  const int integer_factor = 2;
  const auto gemm = [&](const void* both, const void* input, cudaDataType from, int leading, void* output,
                        cudaDataType to, cublasComputeType_t compute) {
    return cublasGemmEx(handle, T, N, 4, 8, 4, both, input, from, leading, input, from, 8, both, output, to, 4, compute,
                        CUBLAS_GEMM_DEFAULT);
  };
  STATUS(cublasHgemm(handle, N, T, 3, 4, 5, &half_factor, a, 3, a, 4, &half_factor, halves, 3));
  STATUS(gemm(&factor, a, CUDA_R_16F, 4, halves, CUDA_R_16F, CUBLAS_COMPUTE_32F));
  VALUE(checksum(halves));
  STATUS(gemm(&factor, a, CUDA_R_16F, 4, floats, CUDA_R_32F, CUBLAS_COMPUTE_32F));
  VALUE(checksum(floats));
  STATUS(gemm(&factor, small_numbers<__nv_bfloat16>(5), CUDA_R_16BF, 4, brains, CUDA_R_16BF, CUBLAS_COMPUTE_32F));
  VALUE(checksum(brains));
  STATUS(gemm(&integer_factor, bytes, CUDA_R_8I, 4, integers, CUDA_R_32I, CUBLAS_COMPUTE_32I));
  VALUE(checksum(integers));
  STATUS(cublasDgemm(handle, N, N, 3, 4, 5, &wide_factor, wide, 3, wide, 5, &wide_factor, doubles, 3));
  VALUE(checksum(doubles));
  STATUS(gemm(&integer_factor, bytes, CUDA_R_8I, 5, integers, CUDA_R_32I, CUBLAS_COMPUTE_32I));
  STATUS(gemm(&half_factor, a, CUDA_R_16F, 4, floats, CUDA_R_32F, CUBLAS_COMPUTE_16F));
  STATUS(gemm(&factor, floats, CUDA_R_32F, 4, halves, CUDA_R_16F, CUBLAS_COMPUTE_32F));
}

static void print_vectors(cublasHandle_t handle) {
  const float three = 3;
  const float* const x = small_numbers<float>(7);
  float* const y = small_numbers<float>(5);
  float result = -1;
  int index = -1;
  STATUS(cublasSaxpy(handle, 10, &three, x, 2, y, -3));
  STATUS(cublasSscal(handle, 10, &three, y, 2));
  STATUS(cublasSscal(handle, 10, &three, y, -1));
  STATUS(cublasScopy(handle, 10, x, -1, y + 100, 1));
  STATUS(cublasSaxpy(handle, -1, &three, x, 1, y, 1));
  VALUE(checksum(y));
  STATUS(cublasSdot(handle, 20, x, 1, y, 2, &result));
  VALUE(result);
  STATUS(cublasSdot(handle, 0, x, 1, y, 2, &result));
  VALUE(result);
  STATUS(cublasSnrm2(handle, 4, x, 7, &result));
  VALUE(result + 0.5F);
  STATUS(cublasSasum(handle, 9, x, 1, &result));
  VALUE(result);
  STATUS(cublasIsamax(handle, 9, x + 1, 1, &index));
  VALUE(index);
  STATUS(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  STATUS(cublasSdot(handle, 5, x, 1, x, 1, y + 200));
  STATUS(cublasSaxpy(handle, 10, y + 200, x, 1, y, 1));
  VALUE(checksum(y));
  STATUS(cublasSetVector(1, sizeof result, &result, 0, y, 1));
  STATUS(cublasSetMatrix(-1, 1, sizeof result, &result, 1, y, 1));
  STATUS(cublasSetWorkspace(handle, y + 1, 256));
}

static void print_light_product() {
  const float one = 1;
  const float* const a = small_numbers<float>(7);
  const float* const bias = small_numbers<float>(11);
  float* const d = small_numbers<float>(3);
  const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_RELU_BIAS;
  const cublasLtOrder_t by_rows = CUBLASLT_ORDER_ROW;
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayout_t tall = nullptr;
  cublasLtMatrixLayout_t result = nullptr;
  cublasLtMatmulPreference_t preference = nullptr;
  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  DONE(cublasLtCreate(&handle));
  DONE(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  DONE(cublasLtMatrixLayoutCreate(&tall, CUDA_R_32F, 8, 4, 8));
  DONE(cublasLtMatrixLayoutCreate(&result, CUDA_R_32F, 4, 4, 8));
  DONE(cublasLtMatmulPreferenceCreate(&preference));
  const auto multiply = [&] {
    return cublasLtMatmul(handle, operation, &one, a, tall, a + 32, tall, &one, d, result, d, result, nullptr, nullptr,
                          0, nullptr);
  };
  STATUS(multiply());
  STATUS(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &T, 8));
  STATUS(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &T, sizeof T));
  DONE(cublasLtMatrixLayoutSetAttribute(result, CUBLASLT_MATRIX_LAYOUT_ORDER, &by_rows, sizeof by_rows));
  STATUS(multiply());
  VALUE(checksum(d));
  DONE(cublasLtMatrixLayoutCreate(&result, CUDA_R_32F, 4, 4, 8));
  DONE(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
  DONE(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias, sizeof bias));
  STATUS(cublasLtMatmulAlgoGetHeuristic(handle, operation, tall, tall, result, result, preference, 1, &best, &found));
  VALUE(found);
  STATUS(multiply());
  VALUE(checksum(d));
}

CHECK(blas_answers) {
  cublasHandle_t handle = nullptr;
  DONE(cublasCreate(&handle));
  print_products(handle);
  print_types(handle);
  print_vectors(handle);
  print_light_product();
  STATUS(cublasDestroy(handle));
  STATUS(cublasDestroy(nullptr));
}
