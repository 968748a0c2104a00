// Arithmetic, moves, address conversions and control flow.
#include "sim/ptx/decoder.hpp"

namespace gridlock::ptx {
namespace {

/// Global and constant addresses are generic already, and so are those of a kernel's parameters.
std::uint64_t generic_start(Space space) {
  if (space == Space::shared) return start_of(Area::shared);
  return space == Space::local ? start_of(Area::local) : 0;
}

}  // namespace

void Decoder::decode_arithmetic() {
  if (operand_count() < 2) throw Unknown{};
  const std::size_t written = operand(0).kind == Operand::Kind::pair ? 2 : 1;
  // PTX ISA, "mad": the oldest versions let it name no rounding.
  const bool is_old_mad = statement_->mnemonic == "mad.f32" && module_.syntax.target < 30;
  if (module_.syntax.target < 20) {
    program_.cover.add(sim::approximated("a kernel is for sm_1x, which flushes subnormal numbers to zero"));
  }
  const Arithmetic* how =
      arithmetic(is_old_mad ? "mad.rn.f32" : std::string_view(statement_->mnemonic), written, operand_count() - 1);
  Step step{.results = results(operand(0)), .arithmetic = how};
  for (std::size_t index = 1; index < operand_count(); ++index) {
    step.sources.push_back(source(operand(index), how->sources[index - 1]));
  }
  step.is_shift = statement_->mnemonic.starts_with("shl.") || statement_->mnemonic.starts_with("shr.");
  if (how->reads_carry) step.sources.push_back(carry_);
  if (how->writes_carry) step.results.push_back(carry_);
  emit(std::move(step));
}

void Decoder::decode_mov() {
  const bool is_vector = qualifiers_.take("v2") || qualifiers_.take("v4");
  const Type type = known(qualifiers_.take_type());
  const Operand& target = operand(0);
  const Operand& value = operand(1);
  if (is_vector || type == Type::b128) {
    Type element = type;
    Regs values = elements(value, element, false);
    std::ranges::transform(values, values.begin(), [&](Reg each) { return compute(kCopy, {each}); });
    element = type;
    const Regs targets = elements(target, element, true);
    if (targets.size() != values.size()) throw Unknown{};
    for (std::size_t index = 0; index < targets.size(); ++index) {
      assign(targets[index], values[index]);
    }
  } else if (value.parts.size() > 1) {
    const std::uint64_t width = 8 * bytes_of(type) / value.parts.size();
    const Type part = width == 32 ? Type::b32 : Type::b16;
    Reg packed = source(value.parts.front(), part);
    for (std::size_t index = 1; index < value.parts.size(); ++index) {
      packed = compute("bfi.b64", {source(value.parts[index], part), packed, constant(index * width), constant(width)});
    }
    assign(result(target), packed);
  } else if (target.parts.size() > 1) {
    const std::uint64_t width = 8 * bytes_of(type) / target.parts.size();
    const Reg whole = compute(kCopy, {source(value, type)});
    for (std::size_t index = 0; index < target.parts.size(); ++index) {
      const Reg part = result(target.parts[index]);
      assign(part, compute("shr.u64", {whole, constant(index * width)}));
    }
  } else {
    const Reg written = result(target);
    assign(written, source(value, type));
  }
}

void Decoder::decode_cvta() {
  const bool from_generic = qualifiers_.take("to");
  const std::uint64_t start = generic_start(take_space());
  if (qualifiers_.take_type() != Type::u64) throw Unknown{};
  const Reg written = result(operand(0));
  const Reg address = source(operand(1), Type::u64);
  assign(written, start == 0 ? address : compute(from_generic ? "sub.u64" : "add.u64", {address, constant(start)}));
}

void Decoder::decode_isspacep() {
  const Space space = take_space();
  if (space == Space::constant) throw Unknown{};
  const Reg area = compute("shr.u64", {source(operand(1), Type::u64), constant(kAreaShift)});
  const auto is = [&](Area which) { return compute("setp.eq.u64", {area, constant(start_of(which) >> kAreaShift)}); };
  const Reg written = result(operand(0));
  if (space == Space::global) {
    const Reg is_shared = is(Area::shared);
    assign(written, compute("not.pred", {compute("or.pred", {is_shared, is(Area::local)})}));
  } else if (space == Space::param) {
    assign(written, is(Area::param));
  } else if (space == Space::shared && !names_cluster_space()) {
    const Reg start = compute("add.u64", {own_shared_address(0), constant(start_of(Area::shared))});
    const Reg offset = compute("sub.u64", {source(operand(1), Type::u64), start});
    assign(written, compute("setp.lt.u64", {offset, constant(std::uint64_t{1} << kRankShift)}));
  } else {
    assign(written, is(space == Space::shared ? Area::shared : Area::local));
  }
}

void Decoder::decode_branch() {
  qualifiers_.take("uni");
  const bool is_indexed = qualifiers_.take("idx");
  Step step{.kind = Step::Kind::branch};
  if (is_indexed) step.sources = {source(operand(0), Type::u32)};
  for (const Operand& label : is_indexed ? std::span(operand(1).parts) : std::span(&operand(0), 1)) {
    if (label.kind != Operand::Kind::label) refuse("needs a label");
    step.targets.push_back(label.index);
  }
  if (step.targets.empty()) refuse("needs a list of labels");
  emit(std::move(step));
}

Passed Decoder::passed(const Operand& written) {
  if (written.kind == Operand::Kind::symbol && written.symbol.kind == Symbol::Kind::function_variable) {
    const Variable& variable = function_->variables[written.symbol.index];
    if (variable.space == Space::param && frame_offsets_.contains(&variable)) {
      return {.offset = frame_offsets_.at(&variable), .bytes = static_cast<std::uint32_t>(variable.bytes)};
    }
  }
  return {.reg = source(written, Type::b64), .bytes = sizeof(std::uint64_t)};
}

void Decoder::decode_call() {
  using SystemCall = Step::SystemCall;
  struct BuiltIn {
    sim::PtxWord word;
    SystemCall call;
    std::size_t arguments;
  };
  static constexpr auto kBuiltIns = std::to_array<BuiltIn>({{"vprintf", SystemCall::print, 2},
                                                            {"__assertfail", SystemCall::fail_assertion, 5},
                                                            {"malloc", SystemCall::allocate, 1},
                                                            {"free", SystemCall::free, 1}});
  qualifiers_.take("uni");
  Step step{.kind = Step::Kind::call, .call = static_cast<std::uint32_t>(routine_.calls.size())};
  Call call;
  const std::size_t callee_at = operand(0).kind == Operand::Kind::list ? 1 : 0;
  for (const Operand& written : callee_at == 1 ? std::span(operand(0).parts) : std::span<const Operand>()) {
    call.results.push_back(passed(written));
    if (call.results.back().reg == kNoReg) continue;
    step.results.push_back(result(written));
  }
  const Operand& callee = operand(callee_at);
  if (callee.kind == Operand::Kind::reg) step.sources.push_back(callee.index);
  if (callee_at + 1 < operand_count() && operand(callee_at + 1).kind == Operand::Kind::list) {
    for (const Operand& written : operand(callee_at + 1).parts) {
      call.arguments.push_back(passed(written));
      if (call.arguments.back().reg != kNoReg) step.sources.push_back(call.arguments.back().reg);
    }
  }
  if (callee.kind != Operand::Kind::reg) {
    if (callee.kind != Operand::Kind::symbol || callee.symbol.kind != Symbol::Kind::function) {
      refuse("needs a function");
    }
    const auto routine = program_.routine_at.find(module_.address_of_function(callee.symbol.index));
    const auto* system = std::ranges::find(kBuiltIns, module_.syntax.functions[callee.symbol.index].name,
                                           [](const BuiltIn& each) { return each.word.name; });
    if (routine != program_.routine_at.end()) {
      step.targets = {routine->second};
    } else if (system != kBuiltIns.end() && system->arguments == call.arguments.size()) {
      step.kind = Step::Kind::system_call;
      step.system_call = system->call;
      program_.cover.add(system->word.cover);
    } else {
      throw Unknown{};
    }
  }
  routine_.calls.push_back(std::move(call));
  emit(std::move(step));
}

void Decoder::decode_return() {
  qualifiers_.take("uni");
  if (function_->is_kernel) return decode_exit();
  Step step{.kind = Step::Kind::ret};
  for (const Passed& each : routine_.signature.results) {
    if (each.reg != kNoReg) step.sources.push_back(each.reg);
  }
  emit(std::move(step));
}

void Decoder::decode_exit() {
  emit({.kind = Step::Kind::operation, .operation = sim::op::Exit{}});
}

void Decoder::decode_trap() {
  emit({.kind = Step::Kind::trap});
}

// These promise nothing that a program can observe: even a sleep may last no time at all.
void Decoder::decode_hint() {
  qualifiers_.clear();
}

void Decoder::decode_policy() {
  qualifiers_.clear();
  assign(result(operand(0)), constant(0));
}

}  // namespace gridlock::ptx
