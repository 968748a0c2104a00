// Loads and stores of matrices. Each lane accesses the elements that its own registers hold, before any transposition.
#include "sim/ptx/matrix/matrix_decoder.hpp"

namespace gridlock::ptx {
namespace {

using model::MatrixRole;
using model::MatrixType;

Type type_with_bits(unsigned bits) {
  if (bits == 8) return Type::b8;
  if (bits == 16) return Type::b16;
  return bits == 32 ? Type::b32 : Type::b64;
}

/// Whether some `wmma.mma` has such an operand.
bool is_wmma_operand(model::MatrixShape shape, MatrixRole role, MatrixType type) {
  using enum MatrixType;
  for (const MatrixType factor : {b1, s4, u4, s8, u8, f16, bf16, tf32, f64}) {
    for (const MatrixType sum : {s32, f16, f32, f64}) {
      if (type != (role == MatrixRole::accumulator ? sum : factor)) continue;
      if (model::exists({model::MatrixFamily::wmma, shape, sum, factor, factor, sum})) return true;
    }
  }
  return false;
}

}  // namespace

void MatrixDecoder::access(bool loads, Space space, Type type, Reg address, Reg value) {
  decoder_.emit({.kind = loads ? Step::Kind::load : Step::Kind::store,
                 .results = loads ? Regs{value} : Regs{},
                 .sources = loads ? Regs{address} : Regs{address, value},
                 .address = {.space = space},
                 .type = type});
}

/// `ldmatrix` and `stmatrix`
void MatrixDecoder::decode_rows(bool loads) {
  const unsigned count = Decoder::known(qualifiers_.take_one<unsigned>({{"x1", 1}, {"x2", 2}, {"x4", 4}}));
  const bool transposes = qualifiers_.take("trans");
  if (!qualifiers_.take("m8n8") || !qualifiers_.take("b16")) throw Decoder::Unknown{};
  const Space written_space = decoder_.take_space();
  const Step place = decoder_.memory_step(Step::Kind::matrix, written_space, decoder_.operand(loads ? 1 : 0));
  const Regs values = registers(loads ? 0 : 1, count, Type::b32, loads);
  const Regs addresses = temporaries(count);
  const Regs in_memory = transposes ? temporaries(count) : values;
  emit({.action = Action::find_rows}, addresses, {}, place);
  if (transposes && !loads) emit({.action = Action::transpose}, in_memory, values);
  for (unsigned index = 0; index < count; ++index) {
    access(loads, place.address.space, Type::b32, addresses[index], in_memory[index]);
  }
  if (transposes && loads) emit({.action = Action::transpose}, values, in_memory);
}

void MatrixDecoder::decode_movmatrix() {
  if (!qualifiers_.take("m8n8") || !qualifiers_.take("trans") || !qualifiers_.take("b16")) throw Decoder::Unknown{};
  emit({.action = Action::transpose}, registers(0, 1, Type::b32, true), registers(1, 1, Type::b32, false));
}

MatrixStep MatrixDecoder::take_fragment(bool loads) {
  const MatrixRole role =
      Decoder::known(loads ? qualifiers_.take_one<MatrixRole>(
                                 {{"a", MatrixRole::a}, {"b", MatrixRole::b}, {"c", MatrixRole::accumulator}})
                           : qualifiers_.take_one<MatrixRole>({{"d", MatrixRole::accumulator}}));
  const model::MatrixShape shape = Decoder::known(shape_);
  if (types_.size() != 1 || are_row_major_.size() != 1 || !is_wmma_operand(shape, role, types_.front())) {
    throw Decoder::Unknown{};
  }
  MatrixStep matrix{.action = Action::find_pieces,
                    .fragment = model::fragment_of(model::MatrixFamily::wmma, shape, role, types_.front()),
                    .is_row_major = are_row_major_.front() != (role == MatrixRole::b)};
  if (matrix.is_row_major != matrix.fragment.is_transposed) matrix.elements_in_piece = matrix.fragment.per_register();
  if (matrix.elements_in_piece * matrix.fragment.bits < 8) throw Decoder::Unknown{};
  return matrix;
}

/// `wmma.load` and `wmma.store`. A register whose elements lie apart in memory is moved in pieces.
void MatrixDecoder::decode_fragment(bool loads) {
  const MatrixStep matrix = take_fragment(loads);
  const model::Fragment& layout = matrix.fragment;
  const Space written_space = decoder_.take_space();
  const Step place = decoder_.memory_step(Step::Kind::matrix, written_space, decoder_.operand(loads ? 1 : 0));
  const Regs values = registers(loads ? 0 : 1, layout.registers, layout.bits == 64 ? Type::f64 : Type::b32, loads);
  const bool rows_are_lines = matrix.is_row_major != layout.is_transposed;
  const Reg stride = decoder_.operand_count() > 2 ? decoder_.source(decoder_.operand(2), Type::u32)
                                                  : decoder_.constant(rows_are_lines ? layout.columns : layout.rows);
  const unsigned pieces = layout.per_register() / matrix.elements_in_piece;
  const unsigned bits = matrix.elements_in_piece * layout.bits;
  const Regs addresses = temporaries(layout.distinct_registers() * pieces);
  emit(matrix, addresses, {stride}, place);
  for (unsigned index = 0; index < addresses.size(); ++index) {
    const Reg whole = values[index / pieces];
    const Reg shift = decoder_.constant(index % pieces * bits);
    Reg piece = whole;
    if (index % pieces != 0) piece = loads ? decoder_.temporary() : decoder_.compute("shr.u64", {whole, shift});
    access(loads, place.address.space, type_with_bits(bits), addresses[index], piece);
    if (!loads || piece == whole) continue;
    decoder_.assign(whole, decoder_.compute("bfi.b64", {piece, whole, shift, decoder_.constant(bits)}));
  }
  for (unsigned index = layout.distinct_registers(); index < layout.registers; ++index) {
    decoder_.assign(values[index], values[index % layout.distinct_registers()]);
  }
}

}  // namespace gridlock::ptx
