// What the tensor cores compute. PTX ISA, "Warp Level Matrix Multiply-Accumulate Instructions". The manual leaves the
// rounding open, so this follows an H100.
#pragma once

#include <cstdint>
#include <span>

#include "model/float_format.hpp"

namespace gridlock::model {

enum class MatrixType : std::uint8_t { b1, s4, u4, s8, u8, s32, e4m3, e5m2, f16, bf16, tf32, f32, f64 };

constexpr unsigned bits_in(MatrixType type) {
  using enum MatrixType;
  if (type == b1) return 1;
  if (type == s4 || type == u4) return 4;
  if (type == s8 || type == u8 || type == e4m3 || type == e5m2) return 8;
  if (type == f16 || type == bf16) return 16;
  return type == f64 ? 64 : 32;
}

constexpr bool is_integer(MatrixType type) {
  return type <= MatrixType::s32;
}

constexpr bool is_fp8(MatrixType type) {
  return type == MatrixType::e4m3 || type == MatrixType::e5m2;
}

struct MatrixShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;

  bool operator==(const MatrixShape&) const = default;
};

enum class MatrixFamily : std::uint8_t { mma, wmma, wgmma };

/// D = A * B + C, as one warp computes it.
struct MatrixProduct {
  MatrixFamily family = MatrixFamily::mma;
  MatrixShape shape{};
  MatrixType d = MatrixType::f32;
  MatrixType a = MatrixType::f16;
  MatrixType b = MatrixType::f16;
  MatrixType c = MatrixType::f32;
  Rounding rounding = Rounding::nearest_even;  ///< For f64.
  bool saturates = false;                      ///< For integers.
  bool counts_differences = false;             ///< For single bits: `xor` in place of `and`.
  bool negates = false;                        ///< It subtracts the product.
};

/// Whether sm_90 has an instruction of this shape for these types. A wgmma's `m` is one warp's 16.
[[nodiscard]] bool exists(const MatrixProduct& product);

/// Elements are bit patterns, row by row. `a` is m x k, `b` is n x k, and `sums` is C before and D after.
void multiply(const MatrixProduct& product, std::span<const std::uint64_t> a, std::span<const std::uint64_t> b,
              std::span<std::uint64_t> sums);

}  // namespace gridlock::model
