#include "sim/cuda/host/instructions.hpp"

#include <algorithm>

#include "sim/cuda/host/decoding.hpp"
#include "sim/cuda/host/imports.hpp"

#ifdef __x86_64__

namespace gridlock::sim::cuda {
namespace {

std::optional<int> index_of(ZydisRegister name) {
  constexpr std::array kInEncodingOrder{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  if (ZydisRegisterGetClass(name) != ZYDIS_REGCLASS_GPR64) return std::nullopt;
  return kInEncodingOrder.at(name - ZYDIS_REGISTER_RAX);
}

/// Empty where the general registers do not give it, as for a gather.
std::optional<Pointer> address_in(const Decoded& decoded, const ZydisDecodedOperand& operand,
                                  const mcontext_t& registers) {
  const auto& memory = operand.mem;
  if (memory.type != ZYDIS_MEMOP_TYPE_MEM || memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS)
    return std::nullopt;
  auto address = static_cast<Pointer>(memory.disp.value);
  if (memory.base == ZYDIS_REGISTER_RIP) return address + registers.gregs[REG_RIP] + decoded.instruction.length;
  for (const auto& [name, scale] : {std::pair<ZydisRegister, Pointer>(memory.base, 1), {memory.index, memory.scale}}) {
    if (name == ZYDIS_REGISTER_NONE) continue;
    const std::optional<int> index = index_of(name);
    if (!index) return std::nullopt;
    address += scale * registers.gregs[*index];
  }
  return address;
}

void find_movable_base(const Decoded& decoded, const ZydisDecodedOperand& operand, MemoryOperand& found) {
  const ZydisRegister base = operand.mem.base;
  const bool is_string = decoded.instruction.meta.category == ZYDIS_CATEGORY_STRINGOP;
  if (base == operand.mem.index || base == ZYDIS_REGISTER_RSP || is_string) return;
  for (const ZydisDecodedOperand& other : decoded.operands()) {
    if (other.type != ZYDIS_OPERAND_TYPE_REGISTER || whole(other.reg.value) != base) continue;
    // A write of 32 bits clears the rest, and a narrower one keeps it.
    if (other.actions != ZYDIS_OPERAND_ACTION_WRITE || other.size < 32) return;
    found.overwrites_base = true;
  }
  found.base = index_of(base);
}

AccessKind kind_of(const ZydisDecodedOperand& operand) {
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) return AccessKind::read;
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) == 0 ? AccessKind::write : AccessKind::update;
}

bool is_masked(const ZydisDecodedInstruction& instruction) {
  constexpr std::array kMaskedMoves{ZYDIS_MNEMONIC_VMASKMOVPS, ZYDIS_MNEMONIC_VMASKMOVPD, ZYDIS_MNEMONIC_VPMASKMOVD,
                                    ZYDIS_MNEMONIC_VPMASKMOVQ, ZYDIS_MNEMONIC_MASKMOVDQU, ZYDIS_MNEMONIC_VMASKMOVDQU};
  const ZydisRegister mask = instruction.avx.mask.reg;
  return (mask != ZYDIS_REGISTER_NONE && mask != ZYDIS_REGISTER_K0) ||
         std::ranges::count(kMaskedMoves, instruction.mnemonic) != 0;
}

MemoryOperand operand_at(const Decoded& decoded, const ZydisDecodedOperand& operand, Pointer address, Pointer code,
                         Pointer fault) {
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  const ByteRange reach{address, address + (operand.size / 8)};
  MemoryOperand found{.touch = {.bytes = reach, .kind = kind_of(operand), .code = code}, .reach = reach};
  if ((instruction.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 || instruction.mnemonic == ZYDIS_MNEMONIC_XCHG) {
    found.touch.order = model::Order::seq_cst;
  }
  found.touch.is_scalar = true;
  // The C library's string functions read whole vectors, whatever part of them they use.
  const bool may_use_less = reach.size() >= 16 && found.touch.kind == AccessKind::read && is_code_of_c_library(code);
  if (is_masked(instruction) || may_use_less) {
    const Pointer first = reach.holds(fault) ? fault : address;
    found.touch.bytes = {first, first + 1};
    found.touch.is_scalar = false;
  }
  find_movable_base(decoded, operand, found);
  return found;
}

void extend_to_whole_repeat(const Decoded& decoded, const mcontext_t& registers, Trapped& trapped) {
  constexpr greg_t kDownwards = 1 << 10;
  const ZydisDecodedInstruction& instruction = decoded.instruction;
  if ((instruction.attributes & ZYDIS_ATTRIB_HAS_REP) == 0 || (registers.gregs[REG_EFL] & kDownwards) != 0) return;
  if (instruction.meta.category != ZYDIS_CATEGORY_STRINGOP || trapped.count == 0 ||
      trapped.all[0].touch.kind != AccessKind::write)
    return;
  Trapped extended = trapped;
  extended.repeat = trapped.count == 2 ? Trapped::Repeat::move : Trapped::Repeat::store;
  extended.element_bytes = static_cast<unsigned>(trapped.all[0].reach.size());
  for (MemoryOperand& operand : extended.all) {
    operand.reach.end = operand.reach.first + (extended.element_bytes * static_cast<Pointer>(registers.gregs[REG_RCX]));
    operand.touch.bytes = operand.reach;
    operand.touch.is_scalar = false;
  }
  if (trapped.count == 1 || !extended.all[0].reach.overlaps(extended.all[1].reach)) trapped = extended;
}

}  // namespace

Trapped decode_trapped(const mcontext_t& registers, Pointer fault, bool writes) {
  const auto code = static_cast<Pointer>(registers.gregs[REG_RIP]);
  const Decoded decoded = decode_at(code).value_or(Decoded{});
  Trapped trapped{.length = decoded.instruction.length};
  for (const ZydisDecodedOperand& operand : decoded.operands()) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || trapped.count == trapped.all.size()) continue;
    if (const std::optional<Pointer> address = address_in(decoded, operand, registers)) {
      trapped.all.at(trapped.count++) = operand_at(decoded, operand, *address, code, fault);
    }
  }
  if (std::ranges::any_of(trapped.operands(),
                          [&](const MemoryOperand& operand) { return operand.reach.holds(fault); })) {
    extend_to_whole_repeat(decoded, registers, trapped);
    return trapped;
  }
  const ByteRange byte{fault, fault + 1};
  const Touch touch{.bytes = byte, .kind = writes ? AccessKind::write : AccessKind::read, .code = code};
  return {.all = {{{.touch = touch, .reach = byte}}}, .count = 1};
}

}  // namespace gridlock::sim::cuda

#endif
