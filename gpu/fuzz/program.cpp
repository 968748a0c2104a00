#include "gpu/fuzz/program.hpp"

#include <algorithm>
#include <bit>

#include "model/geometry.hpp"

namespace gridlock::fuzz {

using model::kWarpSize;

bool Who::holds(unsigned block, unsigned thread) const {
  return ((blocks >> block) & (warps >> (thread / kWarpSize)) & (lanes >> (thread % kWarpSize)) & 1) != 0;
}

unsigned Who::count() const {
  return std::popcount(blocks) * std::popcount(warps) * std::popcount(lanes);
}

unsigned Who::rank_of(unsigned block, unsigned thread) const {
  const auto below = [](std::uint32_t mask, unsigned index) { return std::popcount(mask & lowest_bits(index)); };
  const unsigned warp = (below(blocks, block) * std::popcount(warps)) + below(warps, thread / kWarpSize);
  return (warp * std::popcount(lanes)) + below(lanes, thread % kWarpSize);
}

Who everyone_in(const Shape& shape) {
  return {.blocks = lowest_bits(shape.blocks * shape.kernels),
          .warps = lowest_bits((shape.threads + kWarpSize - 1) / kWarpSize),
          .lanes = lowest_bits(shape.threads)};
}

std::uint64_t Formula::at(unsigned block, unsigned thread) const {
  return (base + (per_thread * thread) + (per_lane * (thread % kWarpSize)) + (per_block * block)) & mask;
}

bool Operation::has(std::string_view word) const {
  for (std::size_t at = mnemonic.find(word); at != std::string::npos; at = mnemonic.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || mnemonic[at - 1] == '.') && (end == mnemonic.size() || mnemonic[end] == '.')) return true;
  }
  return false;
}

std::size_t Program::operation_count() const {
  std::size_t count = 0;
  for (const Part& part : parts) {
    count += part.operations.size();
  }
  return count;
}

bool Program::uses(std::string_view opcode) const {
  return std::ranges::any_of(parts, [&](const Part& part) {
    return std::ranges::find(part.operations, opcode, &Operation::opcode) != part.operations.end();
  });
}

}  // namespace gridlock::fuzz
