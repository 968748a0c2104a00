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
  const unsigned down = rows / 8;
  const unsigned across = columns / (4 * run);
  const unsigned tile = element / run % (down * across);
  const unsigned tile_row = tiles_run_across ? tile / across : tile % down;
  const unsigned tile_column = tiles_run_across ? tile % across : tile / down;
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
  if (family != MatrixFamily::wmma) return fragment;
  if (type == MatrixType::f16 && !is_accumulator) fragment.registers = 8;
  fragment.tiles_run_across = role == MatrixRole::b;
  return fragment;
}

std::uint32_t MatrixDescriptor::address_of(bool is_k_major, unsigned line, unsigned part) const {
  constexpr std::array<unsigned, 4> kChunksInSwizzle{1, 8, 4, 2};
  const unsigned chunks = kChunksInSwizzle[bits_ >> 62];
  const std::uint32_t leading = bytes_at(16);
  const std::uint32_t stride = bytes_at(32);
  // Eight lines of `chunks` chunks lie together. The two offsets lead from one such group to the next.
  const auto [next_lines, next_parts] = is_k_major || chunks > 1 ? std::pair(stride, leading) : std::pair(leading, stride);
  const std::uint32_t plain = start() + (line / 8 * next_lines) + (part / chunks * next_parts) +
                              (((line % 8 * chunks) + (part % chunks)) * kMatrixChunkBytes);
  const auto base = static_cast<std::uint32_t>(bits_ >> 49 & 7);
  return plain ^ (((plain / 128) - base) % chunks * kMatrixChunkBytes);
}

}  // namespace gridlock::model
