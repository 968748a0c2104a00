#include "sim/cuda/blas/values.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cstring>
#include <type_traits>

namespace gridlock::sim::cuda::blas {
namespace {

/// Calls `visit` with a value of the type, unless gridlock lacks it.
template <class Visit>
void with_element(cudaDataType type, const Visit& visit) {
  switch (type) {
    case CUDA_R_16F: return visit(Eigen::half{});
    case CUDA_R_16BF: return visit(Eigen::bfloat16{});
    case CUDA_R_32F: return visit(float{});
    case CUDA_R_64F: return visit(double{});
    case CUDA_R_8I: return visit(std::int8_t{});
    case CUDA_R_32I: return visit(std::int32_t{});
    case CUDA_R_64I: return visit(std::int64_t{});
    default: return;
  }
}

/// Calls `visit` with each element's index in memory, and in its Values.
template <class Visit>
void for_each_element(const Operand& operand, const Visit& visit) {
  const std::int64_t first = operand.step < 0 ? (1 - operand.columns) * operand.step : 0;
  for (std::int64_t column = 0; column < operand.columns; ++column) {
    for (std::int64_t row = 0; row < operand.rows; ++row) {
      visit(first + (column * operand.step) + row,
            operand.is_transposed ? (row * operand.columns) + column : (column * operand.rows) + row);
    }
  }
}

template <class Element>
Element rounded(double value) {
  constexpr double kLargestInteger = 0x1p62;
  if constexpr (std::is_integral_v<Element>) {
    return static_cast<Element>(static_cast<std::int64_t>(std::clamp(value, -kLargestInteger, kLargestInteger)));
  } else if constexpr (std::is_same_v<Element, double>) {
    return value;
  } else {
    return static_cast<Element>(static_cast<float>(value));
  }
}

Eigen::Map<const Eigen::MatrixXd> as_matrix(const Values& values) {
  return {values.by_columns.data(), values.rows, values.columns};
}

}  // namespace

std::uint64_t bytes_of(cudaDataType type) {
  std::uint64_t bytes = 0;
  with_element(type, [&](auto element) { bytes = sizeof element; });
  return bytes;
}

Values load(const Operand& operand, const std::byte* start) {
  Values values{.rows = operand.height(),
                .columns = operand.width(),
                .by_columns = std::vector<double>(operand.rows * operand.columns)};
  with_element(operand.type, [&](auto element) {
    for_each_element(operand, [&](std::int64_t stored, std::int64_t index) {
      std::memcpy(static_cast<void*>(&element), start + (stored * sizeof element), sizeof element);
      values.by_columns[index] = static_cast<double>(element);
    });
  });
  return values;
}

void store(const Values& values, const Operand& operand, std::byte* start) {
  with_element(operand.type, [&](auto element) {
    for_each_element(operand, [&](std::int64_t stored, std::int64_t index) {
      element = rounded<decltype(element)>(values.by_columns[index]);
      std::memcpy(start + (stored * sizeof element), &element, sizeof element);
    });
  });
}

Values product(const Values& left, const Values& right) {
  Values result{
      .rows = left.rows, .columns = right.columns, .by_columns = std::vector<double>(left.rows * right.columns)};
  Eigen::Map<Eigen::MatrixXd>(result.by_columns.data(), result.rows, result.columns).noalias() =
      as_matrix(left) * as_matrix(right);
  return result;
}

double norm(const Values& vector) {
  return Eigen::Map<const Eigen::VectorXd>(vector.by_columns.data(), vector.rows * vector.columns).hypotNorm();
}

}  // namespace gridlock::sim::cuda::blas
