#include "sim/device/modules.hpp"

#include <fmt/core.h>

#include <cstring>

#include "sim/ptx/edits/edits.hpp"
#include "sim/ptx/linking/linker.hpp"

namespace gridlock::sim {
namespace {

MemoryKind kind_of(const ptx::Variable& variable) {
  if (variable.is_managed) return MemoryKind::managed;
  return variable.space == ptx::Space::constant ? MemoryKind::constant : MemoryKind::variable;
}

/// What the kernel's own directives promise, or else a typical count.
unsigned registers_by_directives(const ptx::Function& kernel) {
  constexpr unsigned kTypical = 32;
  if (kernel.max_registers) return *kernel.max_registers;
  const std::optional<Dim3> block = kernel.required_threads ? kernel.required_threads : kernel.max_threads;
  if (!block || !kernel.min_blocks) return kTypical;
  const std::uint64_t threads = std::max<std::uint64_t>(block->count() * *kernel.min_blocks, 1);
  return static_cast<unsigned>(
      std::clamp<std::uint64_t>(model::kRegistersPerMultiprocessor / threads / 8 * 8, 8, model::kMaxRegisters));
}

bool uses_heap(const ptx::Program& program) {
  return std::ranges::any_of(program.routines, [&](const ptx::Routine& routine) {
    return std::ranges::any_of(routine.steps, &ptx::Step::uses_heap);
  });
}

}  // namespace

ModuleId Modules::load(ModuleText text, std::string name, AddressSpace& space) {
  const auto number = static_cast<ModuleId>(modules_.size());
  ptx::LoadedModule& module =
      modules_.emplace_back(ptx::LoadedModule{ptx::parse_and_link(text.ptx, std::move(name)), number});
  bytes_read_ += text.ptx.size();
  const ModuleText& kept = texts_.emplace_back(std::move(text));
  apply_edits_to(module.syntax);
  std::uint64_t constant_bytes = 0;
  for (const ptx::Variable& variable : module.syntax.variables) {
    Pointer& address = module.addresses.emplace_back();
    if (variable.is_extern() || (variable.space != ptx::Space::global && variable.space != ptx::Space::constant)) {
      continue;
    }
    if (variable.is_managed && kept.twin) {
      address = at(*kept.twin).addresses.at(module.addresses.size() - 1);
      continue;
    }
    const Variable shown = ptx::describe(variable);
    Allocation allocation{.kind = kind_of(variable),
                          .bytes = variable.bytes,
                          .name = shown.name,
                          .element = shown.element,
                          .device = kept.device};
    // Each `__device__` variable is aligned like an allocation, but `__constant__` variables are packed.
    if (allocation.kind == MemoryKind::constant) {
      const std::uint64_t start = (constant_bytes + variable.alignment - 1) / variable.alignment * variable.alignment;
      allocation.skew = static_cast<std::uint8_t>(start % kWidestAccess);
      constant_bytes = start + variable.bytes;
    }
    address = memory_.allocate(std::move(allocation), space);
  }
  for (std::size_t index = 0; index < module.addresses.size(); ++index) {
    if (!module.syntax.variables[index].is_managed || !kept.twin) initialise(module, index, space);
  }
  return number;
}

void Modules::apply_edits(const std::vector<Edit>& edits) {
  if (edits.empty()) return;
  edits_ = edits;
  for (ptx::LoadedModule& module : modules_) {
    apply_edits_to(module.syntax);
  }
  kernels_.clear();
}

void Modules::apply_edits_to(ptx::Module& module) const {
  for (ptx::Function& function : module.functions) {
    ptx::apply_edits(module, function, edits_);
  }
}

void Modules::initialise(const ptx::LoadedModule& module, std::size_t index, AddressSpace& space) const {
  const ptx::Variable& variable = module.syntax.variables[index];
  const std::optional<Address> start = memory_.address_of(module.addresses[index]);
  if (!start) return;
  const std::span<std::byte> bytes = space.bytes_at(*start, variable.bytes).data;
  std::ranges::copy(variable.initial, bytes.begin());
  for (const ptx::Relocation& relocation : variable.relocations) {
    const ptx::Symbol target = relocation.target;
    const Pointer base = target.kind == ptx::Symbol::Kind::function ? module.address_of_function(target.index)
                                                                    : module.addresses.at(target.index);
    const Pointer value = (base + static_cast<Pointer>(relocation.addend)) >> (8 * relocation.first_byte);
    std::memcpy(&bytes[relocation.offset], &value, relocation.bytes);
  }
}

Modules::Decoded& Modules::decoded(KernelId kernel) {
  if (const auto found = kernels_.find(kernel); found != kernels_.end()) return found->second;
  const ptx::Module& syntax = at(kernel.module).syntax;
  const ptx::Function& function = syntax.functions.at(kernel.function);
  Decoded& made =
      kernels_[kernel] = {.program = ptx::decode_kernel(at(kernel.module), kernel.function, tables_), .facts = {}};
  made.facts = {.name = function.name,
                .static_shared_bytes = made.program.static_shared_bytes,
                .target = syntax.target,
                .max_threads = function.max_threads,
                .required_threads = function.required_threads,
                .cluster = function.cluster,
                .barriers = made.program.barriers,
                .uses_heap = uses_heap(made.program)};
  made.facts.parameter_offsets = made.program.parameter_offsets;
  for (const ptx::Operand& parameter : function.parameters) {
    made.facts.parameter_bytes.push_back(function.variables.at(parameter.symbol.index).bytes);
  }
  for (const ptx::Variable& variable : function.variables) {
    if (variable.space == ptx::Space::local) made.facts.local_bytes += variable.bytes;
  }
  return made;
}

const KernelResources& Modules::resources(KernelId kernel) {
  Decoded& known = decoded(kernel);
  if (!known.resources && services_.resources_of) {
    known.resources = services_.resources_of(texts_.at(kernel.module), known.facts.name, device_.compute_capability);
  }
  if (known.resources) return *known.resources;
  const unsigned guess = registers_by_directives(at(kernel.module).syntax.functions.at(kernel.function));
  assumptions_.push_back(
      fmt::format("a thread of `{}` uses {} registers; ptxas could not be run to get the real number",
                  short_kernel_name(known.facts.name), guess));
  cover_.add(kGuessedResources);
  return known.resources.emplace(KernelResources{.registers = guess});
}

unsigned Modules::registers(KernelId kernel) {
  return resources(kernel).registers;
}

std::uint32_t Modules::frame_bytes(KernelId kernel, std::uint32_t routine) {
  const ptx::Routine& called = program(kernel).routines.at(routine);
  const auto& frames = resources(kernel).frame_bytes;
  const auto found = frames.find(called.source->name);
  return found != frames.end() ? found->second : called.frame_bytes;
}

std::string kernel_name_without_parameters(const std::string& mangled) {
  std::string name = ptx::demangled(mangled);
  int depth = 0;
  for (std::size_t at = name.size(); name.ends_with(')') && at-- > 0;) {
    depth += (name[at] == ')' ? 1 : 0) - (name[at] == '(' ? 1 : 0);
    if (depth != 0) continue;
    name.erase(at);
    break;
  }
  if (name.starts_with("void ")) name.erase(0, std::string_view("void ").size());
  return name;
}

std::string short_kernel_name(const std::string& mangled) {
  constexpr std::size_t kLongestName = 60;
  const std::string name = kernel_name_without_parameters(mangled);
  const std::size_t arguments = name.find('<');
  return name.size() > kLongestName && arguments != std::string::npos ? name.substr(0, arguments) + "<...>" : name;
}

std::string kernel_name_without_arguments(const std::string& mangled) {
  const std::string name = kernel_name_without_parameters(mangled);
  return name.substr(0, name.find('<'));
}

}  // namespace gridlock::sim
