// Runs one step of an instruction that a whole warp executes together.
#pragma once

#include <optional>
#include <span>

#include "sim/ptx/interpreter.hpp"
#include "sim/ptx/matrix/matrix_step.hpp"
#include "sim/ptx/matrix/matrix_value.hpp"

namespace gridlock::ptx {

class MatrixUnit {
 public:
  MatrixUnit(Interpreter& interpreter, const Step& step, model::LaneMask lanes)
      : interpreter_(interpreter), warp_(*interpreter.warp_), step_(step), matrix_(*step.matrix), lanes_(lanes) {}

  /// False if the step has moved its lanes itself.
  bool execute();

 private:
  /// The chunks of shared memory that a wgmma reads for one matrix.
  struct SharedOperand {
    unsigned rows = 0;
    model::MatrixType type{};
    bool is_k_major = true;
    std::size_t first_chunk = 0;
  };

  struct Chunks {
    std::vector<sim::Range> ranges{};
    std::vector<std::byte> bytes{};
    std::vector<std::uint8_t> undefined{};
  };

  // matrix_unit.cpp
  [[nodiscard]] unsigned first_lane() const { return static_cast<unsigned>(std::countr_zero(lanes_)); }
  [[nodiscard]] sim::SiteId site() const { return interpreter_.site_of(step_, lanes_); }
  [[nodiscard]] std::uint64_t source(std::size_t index) const { return warp_.row(step_.sources[index])[first_lane()]; }
  [[nodiscard]] bool is_uniform(const Row& row, Type type) const;
  void fail(const sim::Fault& fault, std::optional<unsigned> first = std::nullopt);
  void issue(const sim::Operands& operands);
  void count_lanes();
  void watch_registers();
  void require_place(unsigned lane, unsigned alignment, std::uint64_t distance, bool may_be_global);
  void find_rows();
  void find_pieces();
  void transpose();

  // matrix_unit_products.cpp
  MatrixValue take(std::span<const Reg>& sources, model::MatrixRole role, model::MatrixType type) const;
  void finish(const MatrixValue& a, const MatrixValue& b, MatrixValue sums);
  void multiply();
  std::optional<SharedOperand> add_chunks(Chunks& chunks, Reg descriptor, model::MatrixRole role);
  [[nodiscard]] MatrixValue value_of(const Chunks& chunks, const SharedOperand& operand) const;
  void start_wgmma();

  Interpreter& interpreter_;
  WarpContext& warp_;
  const Step& step_;
  const MatrixStep& matrix_;
  model::LaneMask lanes_;
};

}  // namespace gridlock::ptx
