#include "sim/cuda/blas/products.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "sim/cuda/memory.hpp"
#include "sim/cuda/serve.hpp"

namespace gridlock::sim::cuda::blas {
namespace {

// cuBLAS documents that its GELU is the approximation by tanh.
double activated(double value, Activation activation) {
  if (activation == Activation::relu) return std::max(value, 0.0);
  if (activation == Activation::none) return value;
  return 0.5 * value * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (value + (0.044715 * value * value * value))));
}

/// `addresses` is the array that was read, if it has one.
Operand member(const Batched& batch, std::int64_t index, const Values* addresses) {
  Operand operand = batch.first;
  if (batch.is_address_array) {
    operand.base = static_cast<Pointer>(std::max(addresses->by_columns[index], 0.0));
  } else {
    operand.base += static_cast<Pointer>(index) * batch.stride * bytes_of(operand.type);
  }
  return operand;
}

Step step_of(const Product& all, std::int64_t index, double alpha, double beta, std::span<const Values> addresses) {
  const auto array = [&](std::size_t which) { return addresses.empty() ? nullptr : &addresses[which]; };
  Step step{.output = member(all.d, index, array(2))};
  if (alpha != 0) step.inputs = {member(all.a, index, array(0)), member(all.b, index, array(1))};
  step.multiplied = step.inputs.size();
  if (beta != 0) step.inputs.push_back(member(all.c, index, array(2)));
  if (all.bias) step.inputs.push_back(member(*all.bias, index, nullptr));
  step.compute = [=, shape = step.output, has_bias = all.bias.has_value(),
                  activation = all.activation](std::span<Values> inputs) {
    Values both = alpha != 0 ? product(inputs[0], inputs[1]) : Values{};
    Values sum = combination(alpha, &both, beta, inputs.data() + (alpha != 0 ? 2 : 0), shape);
    for (std::size_t at = 0; at < sum.by_columns.size(); ++at) {
      const double bias = has_bias ? inputs.back().by_columns[at % sum.rows] : 0;
      sum.by_columns[at] = activated(sum.by_columns[at] + bias, activation);
    }
    return sum;
  };
  return step;
}

}  // namespace

void queue_product(const Queueing& where, const Product& product) {
  const Operand& d = product.d.first;
  require(product.count >= 0 && product.a.first.width() == product.b.first.height());
  require(product.a.first.height() == d.height() && product.b.first.width() == d.width());
  require(product.c.first.height() == d.height() && product.c.first.width() == d.width());
  if (product.count == 0 || d.rows == 0 || d.columns == 0) return;
  Job job{.factors = {product.alpha, product.beta}, .factor_type = product.factor_type};
  for (const Batched* const batch : {&product.a, &product.b, &product.c}) {
    if (batch->is_address_array)
      job.address_arrays.push_back({.base = batch->first.base, .type = CUDA_R_64I, .rows = product.count});
  }
  job.plan = [product](std::span<const double> factors, std::span<const Values> addresses) {
    const double alpha = product.a.first.width() != 0 ? factors[0] : 0;
    std::vector<Step> steps;
    steps.reserve(product.count);
    for (std::int64_t index = 0; index < product.count; ++index) {
      steps.push_back(step_of(product, index, alpha, factors[1], addresses));
    }
    return steps;
  };
  queue_job(where, std::move(job));
}

Operand matrix(const void* start, cudaDataType type, std::int64_t height, std::int64_t width, std::int64_t leading,
               bool is_transposed) {
  const std::int64_t rows = is_transposed ? width : height;
  require(height >= 0 && width >= 0 && leading >= std::max<std::int64_t>(rows, 1));
  return {.base = pointer_of(start),
          .type = type,
          .rows = rows,
          .columns = is_transposed ? height : width,
          .step = leading,
          .is_transposed = is_transposed};
}

Operand vector(const void* start, cudaDataType type, std::int64_t count, std::int64_t increment) {
  return {.base = pointer_of(start),
          .type = type,
          .columns = std::max<std::int64_t>(count, 0),
          .step = increment,
          .is_transposed = true};
}

}  // namespace gridlock::sim::cuda::blas
