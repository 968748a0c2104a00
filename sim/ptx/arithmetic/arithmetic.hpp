// The instructions that only compute: registers in, registers out, for the 32 lanes of a warp at once.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/collective.hpp"
#include "sim/ptx/arithmetic/options.hpp"
#include "sim/ptx/types.hpp"

namespace gridlock::ptx {

/// One register, in every lane. A reader ignores the bits above its operand's type. A writer extends its result to 64
/// bits, with the sign for a signed type, so a register that is wider than the type holds what the manual says. A
/// predicate is 0 or 1.
using Row = model::LaneValues;

constexpr unsigned kMostSources = 5;
constexpr unsigned kMostResults = 2;

struct Arithmetic {
  /// It must fill the `lanes`, and may fill the others. A result's row may be a source's row too. There is a row for
  /// each of `results`, and each lane of a source holds some value, so no value may make it trap.
  using Compute = void (*)(const Arithmetic& self, Row* const* results, const Row* const* sources,
                           model::LaneMask lanes);

  /// For one lane with some undefined source bit: the undefined bits of every result. It never calls a bit defined
  /// that could depend on an undefined one.
  using Spread = std::uint64_t (*)(const Arithmetic& self, std::span<const std::uint64_t> values,
                                   std::span<const std::uint64_t> undefined);

  Compute compute = nullptr;
  Spread spread = nullptr;
  arithmetic::Options options{};  ///< For `compute` and `spread`.
  std::vector<Type> sources{};    ///< As written, and then the carry flag if `reads_carry`.
  std::vector<Type> results{};    ///< Two for `setp` with `p|q`. If `writes_carry`, the carry flag is the last.
  bool reads_carry = false;
  bool writes_carry = false;

  /// It is of the kind that compilers use to copy, pack or pick bytes: `selp`, `prmt`, shifts, masks, `bfe`, `bfi`, and
  /// conversions between integers. An undefined value that passes through it can still be a mere copy.
  bool moves_bits = false;
};

/// `mnemonic` is the opcode with its qualifiers, such as "mad.lo.s32". `results` and `sources` count the operands as
/// they are written. Empty if this is not an instruction that only computes, or has a qualifier that is not known.
/// `mov` and `cvta` are not among them.
std::optional<Arithmetic> find_arithmetic(std::string_view mnemonic, unsigned results, unsigned sources);

}  // namespace gridlock::ptx
