// The functions that work element by element, and those that reduce a vector to a number.
#if __has_include(<cublas_v2.h>)
#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/cuda/blas/library.hpp"
#include "sim/cuda/blas/products.hpp"

using namespace gridlock::sim::cuda;
using namespace gridlock::sim::cuda::blas;

namespace {

/// result = left * first + right * second. A factor that is not among `given` is 1, or 0 if there is no `second`.
void queue_combination(cublasHandle_t handle, const std::vector<const void*>& given, const Operand& first,
                       const std::optional<Operand>& second, const Operand& result) {
  const Queueing where = queueing_of(handle);
  if (result.rows == 0 || result.columns == 0) return;
  const Plan plan = [=](std::span<const double> factors, std::span<const Values> /*addresses*/) {
    const double left = factors.empty() ? 1 : factors[0];
    const double right = factors.size() > 1 ? factors[1] : static_cast<double>(second.has_value());
    Step step{.output = result};
    if (left != 0) step.inputs.push_back(first);
    if (right != 0 && second) step.inputs.push_back(*second);
    step.compute = [=](std::span<Values> inputs) {
      return combination(left, inputs.data(), right, inputs.data() + (left != 0 ? 1 : 0), result);
    };
    return std::vector{step};
  };
  queue_job(where, {.factors = given, .factor_type = result.type, .plan = plan});
}

using Reduction = double (*)(std::span<Values> inputs);

void queue_reduction(cublasHandle_t handle, const std::vector<Operand>& inputs, void* result, cudaDataType type,
                     Reduction reduce) {
  const Plan plan = [=](std::span<const double> /*factors*/, std::span<const Values> /*addresses*/) {
    const auto compute = [=](std::span<Values> values) {
      return Values{.rows = 1, .columns = 1, .by_columns = {reduce(values)}};
    };
    return std::vector{Step{.inputs = inputs, .output = vector(result, type, 1, 1), .compute = compute}};
  };
  queue_job(queueing_of(handle), {.plan = plan, .gives_scalar = true});
}

/// Functions of one vector take it to be empty unless its increment is positive.
Operand forward_vector(const void* start, cudaDataType type, int count, int step) {
  return vector(start, type, step > 0 ? count : 0, step);
}

double dot_of(std::span<Values> inputs) {
  const std::vector<double>& x = inputs[0].by_columns;
  return std::inner_product(x.begin(), x.end(), inputs[1].by_columns.begin(), 0.0);
}

double norm_of(std::span<Values> inputs) {
  return inputs[0].by_columns.empty() ? 0 : norm(inputs[0]);
}

double sum_of_magnitudes(std::span<Values> inputs) {
  const std::vector<double>& x = inputs[0].by_columns;
  return std::accumulate(x.begin(), x.end(), 0.0, [](double sum, double each) { return sum + std::abs(each); });
}

/// It counts from 1.
double index_of_largest(std::span<Values> inputs) {
  const std::vector<double>& x = inputs[0].by_columns;
  const auto largest = std::ranges::max_element(x, {}, [](double each) { return std::abs(each); });
  return x.empty() ? 0 : static_cast<double>(largest - x.begin() + 1);
}

}  // namespace

extern "C" {

cublasStatus_t cublasSaxpy(cublasHandle_t handle, int n, const float* alpha, const float* x, int x_step, float* y,
                           int y_step) {
  return serve_blas(__func__, [&] {
    const Operand sum = vector(y, CUDA_R_32F, n, y_step);
    queue_combination(handle, {alpha}, vector(x, CUDA_R_32F, n, x_step), sum, sum);
  });
}

cublasStatus_t cublasSscal(cublasHandle_t handle, int n, const float* alpha, float* x, int x_step) {
  return serve_blas(__func__, [&] {
    const Operand scaled = forward_vector(x, CUDA_R_32F, n, x_step);
    queue_combination(handle, {alpha}, scaled, std::nullopt, scaled);
  });
}

cublasStatus_t cublasScopy(cublasHandle_t handle, int n, const float* x, int x_step, float* y, int y_step) {
  return serve_blas(__func__, [&] {
    queue_combination(handle, {}, vector(x, CUDA_R_32F, n, x_step), std::nullopt, vector(y, CUDA_R_32F, n, y_step));
  });
}

cublasStatus_t cublasSgeam(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                           const float* alpha, const float* a, int lda, const float* beta, const float* b, int ldb,
                           float* c, int ldc) {
  return serve_blas(__func__, [&] {
    queue_combination(handle, {alpha, beta}, matrix(a, CUDA_R_32F, m, n, lda, is_transposing(number_of(on_a))),
                      matrix(b, CUDA_R_32F, m, n, ldb, is_transposing(number_of(on_b))),
                      matrix(c, CUDA_R_32F, m, n, ldc));
  });
}

cublasStatus_t cublasSdot(cublasHandle_t handle, int n, const float* x, int x_step, const float* y, int y_step,
                          float* result) {
  return serve_blas(__func__, [&] {
    queue_reduction(handle, {vector(x, CUDA_R_32F, n, x_step), vector(y, CUDA_R_32F, n, y_step)}, result, CUDA_R_32F,
                    dot_of);
  });
}

cublasStatus_t cublasSnrm2(cublasHandle_t handle, int n, const float* x, int x_step, float* result) {
  return serve_blas(__func__, [&] {
    queue_reduction(handle, {forward_vector(x, CUDA_R_32F, n, x_step)}, result, CUDA_R_32F, norm_of);
  });
}

cublasStatus_t cublasSasum(cublasHandle_t handle, int n, const float* x, int x_step, float* result) {
  return serve_blas(__func__, [&] {
    queue_reduction(handle, {forward_vector(x, CUDA_R_32F, n, x_step)}, result, CUDA_R_32F, sum_of_magnitudes);
  });
}

cublasStatus_t cublasIsamax(cublasHandle_t handle, int n, const float* x, int x_step, int* result) {
  return serve_blas(__func__, [&] {
    queue_reduction(handle, {forward_vector(x, CUDA_R_32F, n, x_step)}, result, CUDA_R_32I, index_of_largest);
  });
}

cublasStatus_t cublasDaxpy(cublasHandle_t handle, int n, const double* alpha, const double* x, int x_step, double* y,
                           int y_step) {
  return serve_blas(__func__, [&] {
    const Operand sum = vector(y, CUDA_R_64F, n, y_step);
    queue_combination(handle, {alpha}, vector(x, CUDA_R_64F, n, x_step), sum, sum);
  });
}

cublasStatus_t cublasDscal(cublasHandle_t handle, int n, const double* alpha, double* x, int x_step) {
  return serve_blas(__func__, [&] {
    const Operand scaled = forward_vector(x, CUDA_R_64F, n, x_step);
    queue_combination(handle, {alpha}, scaled, std::nullopt, scaled);
  });
}

cublasStatus_t cublasDcopy(cublasHandle_t handle, int n, const double* x, int x_step, double* y, int y_step) {
  return serve_blas(__func__, [&] {
    queue_combination(handle, {}, vector(x, CUDA_R_64F, n, x_step), std::nullopt, vector(y, CUDA_R_64F, n, y_step));
  });
}

cublasStatus_t cublasDgeam(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                           const double* alpha, const double* a, int lda, const double* beta, const double* b, int ldb,
                           double* c, int ldc) {
  return serve_blas(__func__, [&] {
    queue_combination(handle, {alpha, beta}, matrix(a, CUDA_R_64F, m, n, lda, is_transposing(number_of(on_a))),
                      matrix(b, CUDA_R_64F, m, n, ldb, is_transposing(number_of(on_b))),
                      matrix(c, CUDA_R_64F, m, n, ldc));
  });
}

cublasStatus_t cublasDdot(cublasHandle_t handle, int n, const double* x, int x_step, const double* y, int y_step,
                          double* result) {
  return serve_blas(__func__, [&] {
    queue_reduction(handle, {vector(x, CUDA_R_64F, n, x_step), vector(y, CUDA_R_64F, n, y_step)}, result, CUDA_R_64F,
                    dot_of);
  });
}

cublasStatus_t cublasDnrm2(cublasHandle_t handle, int n, const double* x, int x_step, double* result) {
  return serve_blas(__func__, [&] {
    queue_reduction(handle, {forward_vector(x, CUDA_R_64F, n, x_step)}, result, CUDA_R_64F, norm_of);
  });
}

cublasStatus_t cublasDasum(cublasHandle_t handle, int n, const double* x, int x_step, double* result) {
  return serve_blas(__func__, [&] {
    queue_reduction(handle, {forward_vector(x, CUDA_R_64F, n, x_step)}, result, CUDA_R_64F, sum_of_magnitudes);
  });
}

cublasStatus_t cublasIdamax(cublasHandle_t handle, int n, const double* x, int x_step, int* result) {
  return serve_blas(__func__, [&] {
    queue_reduction(handle, {forward_vector(x, CUDA_R_64F, n, x_step)}, result, CUDA_R_32I, index_of_largest);
  });
}

}  // extern "C"
#endif
