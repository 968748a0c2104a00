// `mma`, `wmma.mma` and the `wgmma` instructions.
#include <fmt/core.h>

#include "model/warpgroup.hpp"
#include "sim/ptx/matrix/matrix_decoder.hpp"

namespace gridlock::ptx {

using model::MatrixFamily;
using model::MatrixRole;
using model::MatrixType;

model::MatrixProduct MatrixDecoder::take_product(MatrixFamily family) {
  model::MatrixShape shape = Decoder::known(shape_);
  // A wmma of halves names only D and C, and a wgmma has no C of its own.
  if (family == MatrixFamily::wmma && types_.size() == 2) types_.insert(types_.begin() + 1, 2, MatrixType::f16);
  if (family == MatrixFamily::wgmma) {
    if (types_.size() != 3 || shape.m != 64) throw Decoder::Unknown{};
    types_.push_back(types_.front());
    shape.m /= model::kWarpsPerWarpgroup;
  }
  if (types_.size() != 4) throw Decoder::Unknown{};
  model::MatrixProduct product{family, shape, types_[0], types_[1], types_[2], types_[3]};
  if (!model::exists(product)) throw Decoder::Unknown{};
  if (product.a == MatrixType::f64) {
    using enum model::Rounding;
    product.rounding =
        qualifiers_.take_one<model::Rounding>({{"rn", nearest_even}, {"rz", toward_zero}, {"rm", down}, {"rp", up}})
            .value_or(nearest_even);
  } else if (product.a == MatrixType::b1) {
    product.counts_differences = Decoder::known(qualifiers_.take_one<bool>({{"xor", true}, {"and", false}}));
    qualifiers_.take("popc");
  } else if (model::is_integer(product.a)) {
    product.saturates = qualifiers_.take("satfinite");
  }
  return product;
}

Regs MatrixDecoder::fragment(std::size_t operand, const model::MatrixProduct& product, MatrixRole role, MatrixType type,
                             bool are_results) {
  return registers(operand, model::fragment_of(product.family, product.shape, role, type).registers,
                   type == MatrixType::f64 ? Type::f64 : Type::b32, are_results);
}

void MatrixDecoder::decode_product(MatrixFamily family) {
  const model::MatrixProduct product = take_product(family);
  if (family == MatrixFamily::mma && are_row_major_ != std::vector{true, false}) throw Decoder::Unknown{};
  Regs sources = fragment(1, product, MatrixRole::a, product.a, false);
  const Regs b = fragment(2, product, MatrixRole::b, product.b, false);
  const Regs c = fragment(3, product, MatrixRole::accumulator, product.c, false);
  sources.insert(sources.end(), b.begin(), b.end());
  sources.insert(sources.end(), c.begin(), c.end());
  emit({.action = Action::multiply, .product = product}, fragment(0, product, MatrixRole::accumulator, product.d, true),
       sources);
}

bool MatrixDecoder::is_set(std::size_t operand, std::int64_t set, std::int64_t clear) {
  const Operand& written = decoder_.operand(operand);
  const auto value = static_cast<std::int64_t>(written.value);
  if (written.kind != Operand::Kind::integer || (value != set && value != clear)) {
    decoder_.refuse(fmt::format("needs {} or {} for operand {}", clear, set, operand + 1));
  }
  return value == set;
}

void MatrixDecoder::decode_wgmma() {
  constexpr model::GroupKind kKind = model::GroupKind::wgmma;
  if (qualifiers_.take("fence")) return emit({.action = Action::fence});
  if (qualifiers_.take("commit_group")) {
    return emit({.action = Action::commit}, {}, {}, {.operation = sim::op::CommitGroup{kKind}});
  }
  if (qualifiers_.take("wait_group")) {
    return emit({.action = Action::wait}, {}, {immediate(0)}, {.operation = sim::op::WaitGroup{kKind}});
  }
  if (!qualifiers_.take("mma_async")) throw Decoder::Unknown{};
  decode_wgmma_product();
}

void MatrixDecoder::decode_wgmma_product() {
  MatrixStep matrix{.action = Action::start_wgmma, .product = take_product(MatrixFamily::wgmma)};
  model::MatrixProduct& product = matrix.product;
  const Regs sums = fragment(0, product, MatrixRole::accumulator, product.d, true);
  matrix.a_is_shared = decoder_.operand(1).kind != Operand::Kind::vector;
  Regs sources = matrix.a_is_shared ? Regs{decoder_.source(decoder_.operand(1), Type::b64)}
                                    : fragment(1, product, MatrixRole::a, product.a, false);
  sources.push_back(decoder_.source(decoder_.operand(2), Type::b64));
  sources.push_back(decoder_.source(decoder_.operand(3), Type::pred));
  sources.insert(sources.end(), sums.begin(), sums.end());
  std::size_t next = 4;
  if (!model::is_integer(product.a)) {
    product.negates = is_set(next, -1, 1) != is_set(next + 1, -1, 1);
    next += 2;
  }
  if (model::bits_in(product.a) == 16) {
    if (matrix.a_is_shared) matrix.a_is_k_major = !is_set(next++, 1, 0);
    matrix.b_is_k_major = !is_set(next++, 1, 0);
  }
  if (next != decoder_.operand_count()) decoder_.refuse("has too many operands");
  emit(matrix, sums, sources);
}

}  // namespace gridlock::ptx
