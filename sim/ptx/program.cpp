// Finds what a kernel can reach, and lays out its parameters and shared memory.
#include "sim/ptx/program.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "model/device.hpp"
#include "sim/ptx/decoder.hpp"
#include "sim/ptx/flow.hpp"

namespace gridlock::ptx {
namespace {

using model::kReservedSharedBytes;

template <class Visit>
void for_each_part(const Operand& operand, Visit& visit) {
  visit(operand);
  for (const Operand& part : operand.parts) {
    for_each_part(part, visit);
  }
}

bool is_indirect_call(const Statement& statement) {
  const auto is_reg = [](const Operand& operand) { return operand.kind == Operand::Kind::reg; };
  return statement.mnemonic.starts_with("call") && std::ranges::any_of(statement.operands, is_reg);
}

struct Reach {
  std::vector<std::uint32_t> functions;
  std::vector<const Variable*> shared;
  bool names_reserved_memory = false;
  bool has_wgmma = false;
  bool has_tensor_copies = false;
};

Reach reach_of(const Module& module, std::uint32_t kernel) {
  Reach reach{.functions = {kernel}, .shared = {}};
  std::set<const void*> seen;
  const auto add_function = [&](std::uint32_t index) {
    const Function& function = module.functions[index];
    if (function.has_body && !function.is_kernel && seen.insert(&function).second) reach.functions.push_back(index);
  };
  bool has_all = false;
  for (std::size_t next = 0; next < reach.functions.size(); ++next) {
    const Function& function = module.functions[reach.functions[next]];
    auto visit = [&](const Operand& operand) {
      reach.names_reserved_memory |= operand.name.starts_with("%reserved_smem");
      if (operand.kind != Operand::Kind::symbol) return;
      const Symbol symbol = operand.symbol;
      if (symbol.kind == Symbol::Kind::function) return add_function(symbol.index);
      const Variable& variable = variable_of(module, function, symbol);
      if (variable.space == Space::shared && seen.insert(&variable).second) reach.shared.push_back(&variable);
    };
    for (const Statement& statement : function.statements) {
      reach.has_wgmma |= statement.mnemonic.starts_with("wgmma");
      reach.has_tensor_copies |= statement.mnemonic.find(".bulk.tensor") != std::string::npos;
      std::ranges::for_each(statement.operands, [&](const Operand& operand) { for_each_part(operand, visit); });
      if (!is_indirect_call(statement) || std::exchange(has_all, true)) continue;
      for (std::uint32_t index = 0; index < module.functions.size(); ++index) {
        add_function(index);
      }
    }
  }
  return reach;
}

/// Variables lie apart, so that an index past one does not land in the next. But a matrix descriptor reaches only
/// 256 KiB, which leaves 28 beyond the most that a block can have, for gaps and for padding.
std::uint64_t gap_between_variables(const Reach& reach) {
  constexpr std::uint64_t kWidestGap = 4096;
  constexpr std::uint64_t kBytesForGaps = 13 * 1024;
  if (!reach.has_wgmma) return kWidestGap;
  return std::clamp<std::uint64_t>(std::bit_floor(kBytesForGaps / (reach.shared.size() + 1)), 1, kWidestGap);
}

/// Tensor copies and swizzles depend on the low bits of an address, so a variable must be no better aligned than on a
/// card. ptxas packs a kernel's own variables in the order of their declarations, and dynamic memory after them. Empty
/// if that does not matter, or if some are declared elsewhere. Null stands for the dynamic memory.
Places offsets_on_a_card(const Reach& reach, const Function& kernel) {
  // The engine takes every variable to be aligned for the widest access.
  constexpr std::uint64_t kWidestAccess = 16;
  if (!reach.has_tensor_copies && !reach.has_wgmma) return {};
  Places offsets;
  std::uint64_t end = 0;
  for (const Variable& variable : kernel.variables) {
    if (variable.bytes == 0 || std::ranges::count(reach.shared, &variable) == 0) continue;
    end = aligned_up(end, variable.alignment);
    offsets[&variable] = aligned_up(end, kWidestAccess);
    end += variable.bytes;
  }
  for (const Variable* variable : reach.shared) {
    if (variable->bytes != 0 && !offsets.contains(variable)) return {};
    if (variable->bytes == 0) end = aligned_up(end, variable->alignment);
  }
  offsets[nullptr] = aligned_up(end, kWidestAccess);
  return offsets;
}

void lay_out_shared(const Reach& reach, const Function& kernel, Program& program, Tables& tables, Places& places) {
  constexpr std::uint64_t kAlignment = 1024;
  const std::uint64_t gap = gap_between_variables(reach);
  Places on_card = offsets_on_a_card(reach, kernel);
  const auto place_from = [&](std::uint64_t least, std::uint64_t alignment, const Variable* variable) {
    const std::uint64_t remainder = on_card[variable] % alignment;
    return aligned_up(least + alignment - remainder, alignment) - alignment + remainder;
  };
  const auto add = [&](std::uint64_t base, sim::Variable variable) {
    const std::uint64_t bytes = variable.bytes;
    program.shared.push_back({.base = base, .bytes = bytes, .region = tables.add_shared(std::move(variable))});
  };
  // Cooperative groups keep their barriers there, and clear them bit by bit.
  program.uses_reserved_memory = reach.names_reserved_memory;
  if (program.uses_reserved_memory) {
    add(0, {.name = "reserved shared memory", .element = {}, .bytes = kReservedSharedBytes, .is_reserved = true});
  }
  std::uint64_t next = kReservedSharedBytes;
  for (const Variable* variable : reach.shared) {
    if (variable->bytes == 0) continue;
    const std::uint64_t alignment = std::max<std::uint64_t>(std::min(gap, kAlignment), variable->alignment);
    places[variable] = place_from(program.shared.empty() ? next : next + gap, alignment, variable);
    add(places[variable], describe(*variable));
    next = places[variable] + variable->bytes;
    program.static_shared_bytes = aligned_up(program.static_shared_bytes, variable->alignment) + variable->bytes;
  }
  program.dynamic_shared_base = program.shared.empty() ? next : place_from(next + gap, kAlignment, nullptr);
  for (const Variable* variable : reach.shared) {
    if (variable->bytes != 0) continue;
    places[variable] = program.dynamic_shared_base;
    program.has_dynamic_shared = true;
    program.dynamic_shared_name = describe(*variable).name;
  }
}

void lay_out_parameters(const Function& kernel, Program& program, Places& places) {
  for (const Operand& parameter : kernel.parameters) {
    const Variable& variable = kernel.variables.at(parameter.symbol.index);
    const auto offset = static_cast<std::uint32_t>(aligned_up(program.parameter_bytes, variable.alignment));
    places[&variable] = start_of(Area::param) + offset;
    program.parameter_offsets.push_back(offset);
    program.parameter_bytes = offset + static_cast<std::uint32_t>(variable.bytes);
  }
}

/// The compiler gives no line to an instruction that it has hoisted or merged. The next that has one is the best guess.
std::uint32_t position_of(const Module& module, const Function& function, const Statement& statement) {
  constexpr std::ptrdiff_t kFurthest = 32;
  const auto has_line = [&](const Statement& each) {
    return each.position != kNoPosition && module.positions[each.position].line != 0;
  };
  if (statement.position == kNoPosition) return kNoPosition;
  const Statement* const end =
      &statement + std::min(kFurthest, std::to_address(function.statements.end()) - &statement);
  const Statement* const found = std::find_if(&statement, end, has_line);
  return found != end ? found->position : statement.position;
}

void number_sites(const Module& module, Routine& routine, Sites& sites) {
  for (Step& step : routine.steps) {
    if (step.statement == nullptr || (step.kind == Step::Kind::compute && step.guard == kNoReg)) continue;
    step.site =
        sites.of_line(module, position_of(module, *routine.source, *step.statement), step.statement->line, step.traits);
    const bool lanes_meet_here = std::holds_alternative<sim::op::Barrier>(step.operation) ||
                                 std::holds_alternative<sim::op::ClusterBarrier>(step.operation) ||
                                 std::holds_alternative<sim::op::ActiveMask>(step.operation);
    if (lanes_meet_here) step.site = sites.copy_of(step.site);
  }
}

bool step_synchronizes(const Program& program, const Step& step) {
  if (step.kind == Step::Kind::special) return step.matters && step.special >= Special::activemask;
  if (step.kind == Step::Kind::system_call) return step.uses_heap();
  if (step.kind != Step::Kind::operation) return false;
  sim::Request request{.instruction = step.operation};
  if (request.as<sim::op::Barrier>() != nullptr) {
    const Reg count = step.sources[1];
    request.operands.extra = is_register(count) ? 1 : program.constants[count - kConstant].front();
  }
  return sim::may_decide_an_order(request);
}

detail::Element element_of(Type type) {
  using Kind = detail::Element::Kind;
  Kind kind = type >= Type::u8 && type <= Type::u64 ? Kind::unsigned_integer : Kind::other;
  if (is_signed(type)) kind = Kind::signed_integer;
  if (type == Type::f32 || type == Type::f64) kind = Kind::floating;
  return {.size = bytes_of(type), .kind = kind};
}

}  // namespace

sim::Variable describe(const Variable& variable) {
  // A function's own variable is mangled with the function's whole signature.
  std::string name = demangled(variable.name);
  if (const std::size_t scope = name.rfind(")::"); scope != std::string::npos) name.erase(0, scope + 3);
  if (name.starts_with("_INTERNAL_")) name.erase(0, name.find("::") == std::string::npos ? 0 : name.find("::") + 2);
  return {.name = name, .element = element_of(variable.type), .bytes = variable.bytes};
}

std::vector<std::vector<Row>> constants_of_peers(const Program& program, unsigned cluster_blocks) {
  std::vector<std::vector<Row>> all;
  for (std::uint64_t rank = 1; rank < cluster_blocks; ++rank) {
    std::vector<Row>& constants = all.emplace_back(program.constants);
    for (const Reg address : program.shared_addresses) {
      Row& row = constants[address - kConstant];
      row.fill(row.front() + (rank << kRankShift));
    }
  }
  return all;
}

Program decode_kernel(const LoadedModule& module, std::uint32_t function, Tables& tables) {
  const Module& syntax = module.syntax;
  const Reach reach = reach_of(syntax, function);
  Program program{.module = &syntax};
  Places places;
  lay_out_shared(reach, syntax.functions[function], program, tables, places);
  lay_out_parameters(syntax.functions[function], program, places);
  for (std::uint32_t index = 1; index < reach.functions.size(); ++index) {
    program.routine_at[module.address_of_function(reach.functions[index])] = index;
  }
  Decoder decoder(module, program, std::move(places));
  for (const std::uint32_t index : reach.functions) {
    Routine routine = decoder.decode(syntax.functions[index]);
    routine.first_row = program.rows;
    arrange(routine, program);
    program.rows += routine.rows;
    number_sites(syntax, routine, tables.sites);
    program.synchronizes |=
        std::ranges::any_of(routine.steps, [&](const Step& step) { return step_synchronizes(program, step); });
    program.routines.push_back(std::move(routine));
  }
  return program;
}

}  // namespace gridlock::ptx
