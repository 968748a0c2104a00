// A whole matrix, taken out of a warp's registers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/matrix_layout.hpp"
#include "sim/ptx/warp_context.hpp"

namespace gridlock::ptx {

struct MatrixValue {
  std::vector<std::uint64_t> elements{};  ///< Row by row.
  std::vector<sim::Taint> taints{};       ///< Empty if all are defined.

  void set_taint(std::size_t index, const sim::Taint& taint) {
    if (!taint) return;
    taints.resize(elements.size());
    taints[index] = taint;
  }
};

MatrixValue read_matrix(const WarpContext& warp, const model::Fragment& fragment, std::span<const Reg> registers);
void write_matrix(WarpContext& warp, const model::Fragment& fragment, std::span<const Reg> registers,
                  const MatrixValue& value);

/// Makes undefined each of `sums` that an undefined element of its row of `a` or column of `b` goes into.
void spread_taints(const model::MatrixProduct& product, const MatrixValue& a, const MatrixValue& b, MatrixValue& sums);

}  // namespace gridlock::ptx
