#include "sim/ptx/matrix/matrix_value.hpp"

namespace gridlock::ptx {
namespace {

std::uint64_t mask_of(unsigned bits) {
  return ~std::uint64_t{0} >> (64 - bits);
}

/// Calls `visit` with the register, the lane, the bit at which an element starts there, and its index in the matrix.
template <class Visit>
void for_each_element(const model::Fragment& fragment, std::span<const Reg> registers, Visit visit) {
  const unsigned width = fragment.is_transposed ? fragment.rows : fragment.columns;
  const auto index_of = [&](model::MatrixCell cell) { return (cell.row * width) + cell.column; };
  PerLane<unsigned> shifts{};
  for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
    shifts[lane] = index_of(fragment.lane_shift(lane));
  }
  const unsigned per_register = fragment.per_register();
  for (unsigned element = 0; element < fragment.distinct_registers() * per_register; ++element) {
    const unsigned first = index_of(fragment.cell_of(element));
    const Reg reg = registers[element / per_register];
    const unsigned bit = element % per_register * fragment.bits;
    for (unsigned lane = 0; lane < model::kWarpSize; ++lane) {
      visit(reg, lane, bit, first + shifts[lane]);
    }
  }
}

/// An integer zero hides what it is multiplied with. A floating one does not, since that may be a NaN.
void spread_rows(const model::MatrixProduct& product, const MatrixValue& from, const MatrixValue& other,
                 MatrixValue& sums, bool is_a) {
  const auto [m, n, k] = product.shape;
  const bool zero_hides = model::is_integer(product.a) && !product.counts_differences;
  for (std::size_t index = 0; index < from.taints.size(); ++index) {
    // Only the last of a row's undefined elements is remembered.
    if (!zero_hides && (index + 1) % k != 0 && from.taints[index + 1]) continue;
    for (std::size_t line = 0; from.taints[index] && line < (is_a ? n : m); ++line) {
      const std::size_t partner = (line * k) + (index % k);
      if (zero_hides && other.elements[partner] == 0 && (other.taints.empty() || !other.taints[partner])) continue;
      sums.set_taint(is_a ? (index / k * n) + line : (line * n) + (index / k), from.taints[index]);
    }
  }
}

}  // namespace

MatrixValue read_matrix(const WarpContext& warp, const model::Fragment& fragment, std::span<const Reg> registers) {
  MatrixValue value{.elements = std::vector<std::uint64_t>(fragment.rows * fragment.columns)};
  const std::uint64_t mask = mask_of(fragment.bits);
  for_each_element(fragment, registers, [&](Reg reg, unsigned lane, unsigned bit, unsigned index) {
    value.elements[index] = warp.row(reg)[lane] >> bit & mask;
    if (!model::has_lane(warp.tainted_lanes(reg), lane)) return;
    const sim::Taint taint = warp.taint_of(reg, lane);
    value.set_taint(index, taint.with_bits(taint.bits >> bit & mask));
  });
  return value;
}

void write_matrix(WarpContext& warp, const model::Fragment& fragment, std::span<const Reg> registers,
                  const MatrixValue& value) {
  for (const Reg reg : registers) {
    warp.rows[reg].fill(0);
    warp.define(reg, model::kAllLanes);
  }
  const std::uint64_t mask = mask_of(fragment.bits);
  for_each_element(fragment, registers, [&](Reg reg, unsigned lane, unsigned bit, unsigned index) {
    warp.rows[reg][lane] |= value.elements[index] << bit;
    if (value.taints.empty() || !value.taints[index]) return;
    sim::Taint taint = warp.taint_of(reg, lane);
    taint.add(value.taints[index].with_bits((value.taints[index].bits & mask) << bit));
    warp.set_taint(reg, lane, taint);
  });
}

void spread_taints(const model::MatrixProduct& product, const MatrixValue& a, const MatrixValue& b, MatrixValue& sums) {
  spread_rows(product, a, b, sums, true);
  spread_rows(product, b, a, sums, false);
  for (sim::Taint& taint : sums.taints) {
    if (taint) taint = taint.spread();
  }
}

}  // namespace gridlock::ptx
