// Where the elements of a matrix are: in a warp's registers, or in shared memory under a descriptor.
#pragma once

#include <algorithm>
#include <cstdint>

#include "model/matrix.hpp"

namespace gridlock::model {

enum class MatrixRole : std::uint8_t { a, b, accumulator };

struct MatrixCell {
  unsigned row = 0;
  unsigned column = 0;
};

/// A matrix in a warp's registers. B counts as n x k. The matrix is cut into tiles of 8 rows, and in each tile four
/// lanes share a row, with `run` neighbouring elements each. PTX ISA, "Matrix Fragments for mma.m16n8k16".
struct Fragment {
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned bits = 0;  ///< Of an element.
  unsigned run = 0;
  unsigned band = 1;           ///< Tiles go this far down, then across, and then on to the next band.
  bool is_transposed = false;  ///< `rows` and `columns`, and all the above, are of the transpose.
  unsigned registers = 0;      ///< Those beyond the matrix's own repeat it.

  [[nodiscard]] unsigned per_register() const { return std::max(32 / bits, 1U); }
  [[nodiscard]] unsigned distinct_registers() const { return rows * columns / 32 / per_register(); }

  /// Of a lane's element, counted through its registers from the low bits. It is that of lane 0, plus `lane_shift`.
  [[nodiscard]] MatrixCell cell_of(unsigned element) const;
  [[nodiscard]] MatrixCell lane_shift(unsigned lane) const;
};

[[nodiscard]] Fragment fragment_of(MatrixFamily family, MatrixShape shape, MatrixRole role, MatrixType type);

/// A wgmma reads shared memory in chunks of this size.
constexpr unsigned kMatrixChunkBytes = 16;

/// PTX ISA, "Matrix Descriptor Format" and "Canonical Layouts".
class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(std::uint64_t bits) : bits_(bits) {}

  [[nodiscard]] std::uint32_t start() const { return bytes_at(0); }

  /// The shared address of a chunk. K-major, it is part `part` of the row `line` of m or n. Otherwise it holds, for the
  /// `line` of k, the eight rows from 8 * `part`.
  [[nodiscard]] std::uint32_t address_of(bool is_k_major, unsigned line, unsigned part) const;

 private:
  [[nodiscard]] std::uint32_t bytes_at(unsigned bit) const { return (bits_ >> bit & 0x3fff) * kMatrixChunkBytes; }

  std::uint64_t bits_;
};

}  // namespace gridlock::model
