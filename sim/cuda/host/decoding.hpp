// The program's x86-64 machine code, as Zydis reads it.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <span>

#include "sim/cuda/memory.hpp"

namespace gridlock::sim::cuda {

struct Decoded {
  ZydisDecodedInstruction instruction{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all{};

  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return std::span(all).first(instruction.operand_count);
  }
};

inline std::optional<Decoded> decode_at(Pointer code) {
  ZydisDecoder decoder{};
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Decoded decoded;
  const ZyanStatus status = ZydisDecoderDecodeFull(&decoder, address_of(code), ZYDIS_MAX_INSTRUCTION_LENGTH,
                                                   &decoded.instruction, decoded.all.data());
  return ZYAN_SUCCESS(status) ? std::optional(decoded) : std::nullopt;
}

inline ZydisRegister whole(ZydisRegister part) {
  return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
}

}  // namespace gridlock::sim::cuda
