// Matrices as cuBLAS lays them out, and the arithmetic on them, which is done in double precision.
#pragma once

#include <library_types.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/device/work.hpp"

namespace gridlock::sim::cuda::blas {

/// A matrix in the program's memory, stored by columns. A vector is one row, whose `step` is its increment.
struct Operand {
  Pointer base = 0;  ///< Its lowest address. If `step` is negative, the last column lies there.
  cudaDataType type = CUDA_R_32F;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t step = 1;       ///< In elements, from one column to the next.
  bool is_transposed = false;  ///< It stands for the transpose of what is stored.

  [[nodiscard]] std::int64_t height() const { return is_transposed ? columns : rows; }
  [[nodiscard]] std::int64_t width() const { return is_transposed ? rows : columns; }
};

struct Values {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<double> by_columns{};
};

/// 0 for a type that gridlock lacks, such as a complex one.
std::uint64_t bytes_of(cudaDataType type);

// `start` is where the operand's base is in this process.
Values load(const Operand& operand, const std::byte* start);
void store(const Values& values, const Operand& operand, std::byte* start);

Values product(const Values& left, const Values& right);
double norm(const Values& vector);

}  // namespace gridlock::sim::cuda::blas
