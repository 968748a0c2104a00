// D = activation(alpha * A * B + beta * C + bias), which is what all forms of GEMM and GEMV compute.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/cuda/blas/jobs.hpp"

namespace gridlock::sim::cuda::blas {

enum class Activation : std::uint8_t { none, relu, gelu };

/// One matrix of each product in a batch.
struct Batched {
  Operand first{};
  std::int64_t stride = 0;        ///< In elements.
  bool is_address_array = false;  ///< Its base is then that of an array with each matrix's address.
};

struct Product {
  const void* alpha = nullptr;
  const void* beta = nullptr;
  cudaDataType factor_type = CUDA_R_32F;
  Batched a{};
  Batched b{};
  Batched c{};
  Batched d{};
  std::int64_t count = 1;
  std::optional<Batched> bias{};  ///< One column.
  Activation activation = Activation::none;
};

/// Fails the call if the shapes do not fit.
void queue_product(const Queueing& where, const Product& product);

/// A matrix with a leading dimension, whose `height` and `width` are those after any transposition.
Operand matrix(const void* start, cudaDataType type, std::int64_t height, std::int64_t width, std::int64_t leading,
               bool is_transposed = false);

/// As one column.
Operand vector(const void* start, cudaDataType type, std::int64_t count, std::int64_t increment);

}  // namespace gridlock::sim::cuda::blas
