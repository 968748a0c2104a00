// What an x86-64 instruction of the program does to memory.
#pragma once

#include <ucontext.h>

#include <array>
#include <optional>
#include <span>

#include "sim/cuda/host/touch.hpp"

namespace gridlock::sim::cuda {

struct MemoryOperand {
  Touch touch{};
  ByteRange reach{};  ///< All that the processor may need to be open, which can be more.

  /// Its base register, as an index of `gregs`, if adding to that moves this operand and changes nothing else.
  std::optional<int> base{};
  bool overwrites_base = false;
};

struct Trapped {
  enum class Repeat : std::uint8_t { none, move, store };

  std::array<MemoryOperand, 2> all{};
  std::size_t count = 0;
  unsigned length = 0;

  /// For a `rep movs` or `rep stos` that goes upwards. The target is then the first operand, and they cover all of it.
  Repeat repeat = Repeat::none;
  unsigned element_bytes = 0;

  [[nodiscard]] std::span<const MemoryOperand> operands() const { return std::span(all).first(count); }
};

/// The instruction that trapped at `fault`. It allocates nothing.
Trapped decode_trapped(const mcontext_t& registers, Pointer fault, bool writes);

}  // namespace gridlock::sim::cuda
