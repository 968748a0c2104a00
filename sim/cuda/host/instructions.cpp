#include "sim/cuda/host/instructions.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <set>
#include <vector>

#include "sim/cuda/host/imports.hpp"
#include "sim/cuda/memory.hpp"

namespace gridlock::sim::cuda {
namespace {

struct Decoded {
  ZydisDecodedInstruction instruction{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all{};

  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return std::span(all).first(instruction.operand_count);
  }
};

std::optional<Decoded> decode_at(Pointer code) {
  ZydisDecoder decoder{};
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Decoded decoded;
  const ZyanStatus status = ZydisDecoderDecodeFull(&decoder, address_of(code), ZYDIS_MAX_INSTRUCTION_LENGTH,
                                                   &decoded.instruction, decoded.all.data());
  return ZYAN_SUCCESS(status) ? std::optional(decoded) : std::nullopt;
}

ZydisRegister whole(ZydisRegister part) {
  return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
}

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

/// One way through the code after a load.
struct Path {
  Pointer next = 0;
  unsigned length = 0;
  bool has_branched = false;
  bool computes = false;
};

bool computes(const ZydisDecodedInstruction& instruction) {
  return instruction.meta.category == ZYDIS_CATEGORY_BINARY && instruction.mnemonic != ZYDIS_MNEMONIC_CMP;
}

std::optional<Pointer> target_of(const Decoded& decoded, Pointer code) {
  ZyanU64 target = 0;
  const bool is_direct =
      decoded.all[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
      ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded.instruction, decoded.all.data(), code, &target));
  return is_direct ? std::optional<Pointer>(target) : std::nullopt;
}

/// The category of the first jump, call or return within a few instructions.
ZydisInstructionCategory first_turn_after(Pointer code) {
  constexpr unsigned kInstructionsOfATest = 8;
  for (unsigned count = 0; count < kInstructionsOfATest; ++count) {
    const std::optional<Decoded> decoded = decode_at(code);
    if (!decoded) break;
    if (decoded->instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) return decoded->instruction.meta.category;
    code += decoded->instruction.length;
  }
  return ZYDIS_CATEGORY_INVALID;
}

bool repeats_load(const Decoded& later, const Decoded& load) {
  const auto address = [](const Decoded& decoded) {
    const auto operands = decoded.operands();
    const auto found = std::ranges::find(operands, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
    // Code that is not optimised goes through this register for every address.
    if (found == operands.end() || found->mem.base == ZYDIS_REGISTER_RAX)
      return std::tuple(ZYDIS_REGISTER_NONE, ZYDIS_REGISTER_NONE, ZyanI64{});
    return std::tuple(found->mem.base, found->mem.index, found->mem.disp.value);
  };
  return later.instruction.mnemonic == load.instruction.mnemonic && std::get<0>(address(load)) != ZYDIS_REGISTER_NONE &&
         address(later) == address(load);
}

/// The shortest way from the load back to itself, or to the copy of it that the compiler put in a loop.
std::optional<Path> way_back_to(Pointer load, const Decoded& loading) {
  constexpr unsigned kLongestLoop = 48;
  std::vector<Path> paths{{.next = load + loading.instruction.length}};
  std::set<Pointer> seen;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    Path path = paths[index];
    const Pointer code = path.next;
    if (path.has_branched && code == load) return path;
    const std::optional<Decoded> decoded =
        seen.insert(code).second && path.length < kLongestLoop ? decode_at(code) : std::nullopt;
    if (!decoded) continue;
    if (path.has_branched && repeats_load(*decoded, loading)) return path;
    const ZydisInstructionCategory category = decoded->instruction.meta.category;
    ++path.length;
    path.computes |= computes(decoded->instruction);
    path.has_branched |= category == ZYDIS_CATEGORY_COND_BR;
    path.next = code + decoded->instruction.length;
    if (category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_RET) paths.push_back(path);
    if (category != ZYDIS_CATEGORY_COND_BR && category != ZYDIS_CATEGORY_UNCOND_BR) continue;
    if (const std::optional<Pointer> target = target_of(*decoded, code)) {
      path.next = *target;
      paths.push_back(path);
    }
  }
  return std::nullopt;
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

model::Role role_of_load(Pointer code) {
  const ZydisInstructionCategory turn = first_turn_after(code);
  // A function that only returns the value says nothing of its use.
  if (turn == ZYDIS_CATEGORY_RET) return model::Role::unclear_load;
  const std::optional<Decoded> loading = decode_at(code);
  const std::optional<Path> loop =
      loading && turn == ZYDIS_CATEGORY_COND_BR ? way_back_to(code, *loading) : std::nullopt;
  if (!loop) return model::Role::data_load;
  return loop->computes ? model::Role::unclear_load : model::Role::flag;
}

}  // namespace gridlock::sim::cuda
