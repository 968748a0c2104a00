// Decodes one instruction that a whole warp executes together.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sim/ptx/decoder.hpp"
#include "sim/ptx/matrix/matrix_step.hpp"

namespace gridlock::ptx {

class MatrixDecoder {
 public:
  explicit MatrixDecoder(Decoder& decoder);
  void decode();

 private:
  using Action = MatrixStep::Action;

  // matrix_decoder.cpp
  void take_ordered(std::string_view word);
  void gather();
  void emit(const MatrixStep& matrix, Regs results = {}, Regs sources = {}, Step step = {});
  Regs registers(std::size_t operand, std::size_t count, Type type, bool are_results);
  Regs temporaries(std::size_t count);
  Reg immediate(std::size_t operand);
  void decode_elect();
  void decode_setmaxnreg();
  unsigned registers_at_launch();

  // matrix_decoder_moves.cpp
  void access(bool loads, Space space, Type type, Reg address, Reg value);
  void decode_rows(bool loads);
  void decode_movmatrix();
  MatrixStep take_fragment(bool loads);
  void decode_fragment(bool loads);

  // matrix_decoder_products.cpp
  model::MatrixProduct take_product(model::MatrixFamily family);
  Regs fragment(std::size_t operand, const model::MatrixProduct& product, model::MatrixRole role,
                model::MatrixType type, bool are_results);
  void decode_product(model::MatrixFamily family);
  bool is_set(std::size_t operand, std::int64_t set, std::int64_t clear);
  void decode_wgmma();
  void decode_wgmma_product();

  Decoder& decoder_;
  Qualifiers& qualifiers_;

  // The qualifiers whose order counts.
  std::vector<model::MatrixType> types_;
  std::vector<bool> are_row_major_;
  std::optional<model::MatrixShape> shape_;
};

}  // namespace gridlock::ptx
