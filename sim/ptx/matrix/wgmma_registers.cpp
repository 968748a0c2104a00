#include "sim/ptx/matrix/wgmma_registers.hpp"

#include <algorithm>

namespace gridlock::ptx {
namespace {

constexpr const char* kOperandOverwritten = "its first operand is overwritten while it may still be read";

const char* role_name(bool is_accumulator) {
  return is_accumulator ? "an accumulator" : "a register of A";
}

WgmmaRegisters::Misuse tolerated(const char* why) {
  return {.violation = model::Violation::wgmma_register_in_use, .role = why, .only_warns = true};
}

WgmmaRegisters::Misuse miscompiled(const char* how, sim::SiteId wgmma) {
  return {.violation = model::Violation::miscompiled_dot, .role = how, .other = wgmma, .only_warns = true};
}

void keep_worse(std::optional<WgmmaRegisters::Misuse>& kept, const std::optional<WgmmaRegisters::Misuse>& next) {
  if (!next) return;
  const bool is_slight = kept && kept->only_warns && kept->violation != model::Violation::miscompiled_dot;
  if (!kept || is_slight || (kept->only_warns && !next->only_warns)) kept = next;
}

}  // namespace

void WgmmaRegisters::fence() {
  ++fences_;
  fence_is_open_ = true;
}

void WgmmaRegisters::commit() {
  ++committed_;
  fence_is_open_ = false;
}

void WgmmaRegisters::wait(std::uint64_t groups_left) {
  finished_ = std::max(finished_, committed_ - std::min(groups_left, committed_));
  committed_at_last_wait_ = committed_;
  fence_is_open_ = false;
}

std::optional<WgmmaRegisters::Misuse> WgmmaRegisters::note(std::uint32_t routine, const RegisterUse& use,
                                                           sim::SiteId site) {
  if (routine >= by_routine_.size()) by_routine_.resize(routine + 1);
  Registers& all = by_routine_[routine];
  for (const auto* numbers : {&use.read, &use.written}) {
    if (!numbers->empty()) all.resize(std::max<std::size_t>(all.size(), std::ranges::max(*numbers) + 1));
  }
  if (use.kind == RegisterUse::Kind::wgmma) return note_wgmma(all, use, site);
  return use.kind == RegisterUse::Kind::move ? note_move(all, use) : note_access(all, use, site);
}

WgmmaRegisters::Misuse WgmmaRegisters::in_use(const Register& reg) {
  if (reg.is_pipelined_by_compiler) {
    return miscompiled(reg.is_accumulator ? "its result is used before it is complete" : kOperandOverwritten,
                       reg.wgmma.site);
  }
  return {model::Violation::wgmma_register_in_use, role_name(reg.is_accumulator), reg.wgmma.site};
}

// Triton computes all of the next A while a wait has left the last groups pending, and relies on ptxas to put each
// write off until the register is needed.
std::optional<WgmmaRegisters::Misuse> WgmmaRegisters::overwrite(Register& target, Register value) const {
  const bool is_owned = is_in_flight(target) && target.is_only_copy && !is_in_flight(value);
  if (is_owned && (target.is_accumulator || target.group > committed_at_last_wait_)) return in_use(target);
  value.earlier_reader =
      is_owned ? Reader{target.group, target.wgmma.site, target.is_pipelined_by_compiler} : target.earlier_reader;
  target = value;
  if (!is_owned) return std::nullopt;
  return tolerated("a register of A is set early, which works only if ptxas delays that until after the next wait");
}

std::optional<WgmmaRegisters::Misuse> WgmmaRegisters::note_move(Registers& all, const RegisterUse& use) const {
  std::optional<Misuse> misuse;
  Register value;
  Mark access;
  for (const std::uint32_t number : use.read) {
    Register& source = all[number];
    source.is_only_copy = false;
    if (source.group > value.group) value = source;
    if (source.access.fences > access.fences) access = source.access;
  }
  for (const std::uint32_t number : use.written) {
    Register& target = all[number];
    // Setting it to a constant is no fence for the access before.
    value.access = use.read.empty() ? target.access : access;
    keep_worse(misuse, overwrite(target, value));
  }
  return misuse;
}

std::optional<WgmmaRegisters::Misuse> WgmmaRegisters::note_access(Registers& all, const RegisterUse& use,
                                                                  sim::SiteId site) const {
  const bool needs_fence = use.kind != RegisterUse::Kind::pack || !fence_is_open_;
  const Mark now{.fences = fences_, .site = site};
  std::optional<Misuse> misuse;
  for (const std::uint32_t number : use.read) {
    Register& source = all[number];
    if (is_in_flight(source) && source.is_accumulator && use.is_part_of_dot) {
      keep_worse(misuse, tolerated("a partial sum is read, which works only because ptxas then waits for each wgmma"));
    } else if (is_in_flight(source)) {
      keep_worse(misuse,
                 source.is_accumulator
                     ? in_use(source)
                     : tolerated("a register of A is read, which the PTX ISA forbids even though it changes nothing"));
    } else if (needs_fence && source.group != 0) {
      source.access = now;
    }
  }
  for (const std::uint32_t number : use.written) {
    keep_worse(misuse, overwrite(all[number], {.access = needs_fence ? now : Mark{}}));
  }
  return misuse;
}

std::optional<WgmmaRegisters::Misuse> WgmmaRegisters::note_operand(Register& reg, const Register& next) const {
  const auto unfenced = [&](const Mark& mark) {
    return Misuse{model::Violation::wgmma_without_fence, role_name(next.is_accumulator), mark.site};
  };
  const Reader reader = reg.earlier_reader;
  const bool is_too_soon = reader.group > finished_;
  if (is_too_soon && !reader.is_pipelined_by_compiler) {
    return Misuse{model::Violation::wgmma_register_in_use, "a register of A has been set for this wgmma already",
                  reader.site};
  }
  const bool keeps_role = reg.is_accumulator == next.is_accumulator;
  if (is_in_flight(reg) && !keeps_role) return in_use(reg);
  if (is_unfenced(reg.access)) return unfenced(reg.access);
  const bool is_chained = keeps_role && (!next.is_accumulator || reg.shape == next.shape);
  if (!is_chained && is_unfenced(reg.wgmma)) return unfenced(reg.wgmma);
  reg = next;
  return is_too_soon ? std::optional(miscompiled(kOperandOverwritten, reader.site)) : std::nullopt;
}

std::optional<WgmmaRegisters::Misuse> WgmmaRegisters::note_wgmma(Registers& all, const RegisterUse& use,
                                                                 sim::SiteId site) const {
  if (fences_ == 0) return Misuse{.violation = model::Violation::wgmma_without_fence, .role = role_name(true)};
  Register next{.group = committed_ + 1,
                .wgmma = {fences_, site},
                .shape = use.shape,
                .is_pipelined_by_compiler = use.is_pipelined_by_compiler,
                .is_only_copy = true};
  std::optional<Misuse> misuse;
  for (const auto* numbers : {&use.read, &use.written}) {
    next.is_accumulator = numbers == &use.written;
    for (const std::uint32_t number : *numbers) {
      keep_worse(misuse, note_operand(all[number], next));
    }
  }
  return misuse;
}

}  // namespace gridlock::ptx
