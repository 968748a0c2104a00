#include "model/matrix_layout.hpp"

#include <array>
#include <utility>

namespace gridlock::model {
namespace {

MatrixCell oriented(const Fragment& fragment, unsigned row, unsigned column) {
  return fragment.is_transposed ? MatrixCell{column, row} : MatrixCell{row, column};
}

}  // namespace

MatrixCell Fragment::cell_of(unsigned element) const {
  const unsigned across = columns / (4 * run);
  const unsigned tile = element / run;
  const unsigned tile_row = (tile / (band * across) * band) + (tile % band);
  const unsigned tile_column = tile / band % across;
  return oriented(*this, 8 * tile_row, (4 * run * tile_column) + (element % run));
}

MatrixCell Fragment::lane_shift(unsigned lane) const {
  return oriented(*this, lane / 4, lane % 4 * run);
}

Fragment fragment_of(MatrixFamily family, MatrixShape shape, MatrixRole role, MatrixType type) {
  const bool is_accumulator = role == MatrixRole::accumulator;
  Fragment fragment{.rows = role == MatrixRole::b ? shape.n : shape.m,
                    .columns = is_accumulator ? shape.n : shape.k,
                    .bits = bits_in(type)};
  fragment.run = is_accumulator ? 2 : fragment.per_register();
  fragment.registers = fragment.distinct_registers();
  // The manual leaves a wmma's layouts open. An H100 builds it from `mma.m16n8`, and for m8n32 swaps A and B.
  fragment.is_transposed = is_accumulator && shape.m == 8 && shape.n == 32;
  if (fragment.is_transposed) std::swap(fragment.rows, fragment.columns);
  fragment.band = fragment.rows == 8 || (role == MatrixRole::b && shape.n == 16) ? 1 : 2;
  if (family == MatrixFamily::wmma && type == MatrixType::f16 && !is_accumulator) fragment.registers = 8;
  return fragment;
}

std::uint32_t MatrixDescriptor::address_of(bool is_k_major, unsigned line, unsigned part) const {
  constexpr std::array<unsigned, 4> kChunksInSwizzle{1, 8, 4, 2};
  const unsigned chunks = kChunksInSwizzle[bits_ >> 62];
  const std::uint32_t leading = bytes_at(16);
  const std::uint32_t stride = bytes_at(32);
  // Eight lines of `chunks` chunks lie together. The two offsets lead from one such group to the next.
  const auto [next_lines, next_parts] =
      is_k_major || chunks > 1 ? std::pair(stride, leading) : std::pair(leading, stride);
  const std::uint32_t plain = start() + (line / 8 * next_lines) + (part / chunks * next_parts) +
                              (((line % 8 * chunks) + (part % chunks)) * kMatrixChunkBytes);
  const auto base = static_cast<std::uint32_t>(bits_ >> 49 & 7);
  return plain ^ (((plain / 128) - base) % chunks * kMatrixChunkBytes);
}

}  // namespace gridlock::model
